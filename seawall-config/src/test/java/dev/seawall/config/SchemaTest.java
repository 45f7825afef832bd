package dev.seawall.config;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import com.networknt.schema.JsonSchema;
import com.networknt.schema.JsonSchemaFactory;
import com.networknt.schema.SpecVersion;
import dev.seawall.config.internal.model.Key;
import dev.seawall.config.internal.model.Keys;
import dev.seawall.config.internal.model.Scope;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class SchemaTest {
    private static final Path SHIPPED = Path.of("src/main/resources/seawall.schema.json");
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final String TYPES = """
            {"duration": {"type": "string", "pattern": "^([0-9.]+ *[A-Za-z]+|[Pp].+)$|[$][{]"},
             "count": {"type": ["integer", "string"], "minimum": 0, "pattern": "^[0-9]+$|[$][{]"},
             "share": {"type": ["number", "string"], "exclusiveMinimum": 0, "maximum": 1, "pattern": "^[0-9.]+ *%?$|[$][{]"},
             "rate": {"type": ["number", "string"], "exclusiveMinimum": 0},
             "flag": {"type": ["boolean", "string"], "pattern": "^(true|false|yes|no|on|off)$|[$][{]"},
             "text": {"type": ["string", "number"]},
             "priority": {"enum": ["critical", "high", "normal", "low"]},
             "jitter": {"enum": ["full", "none"]},
             "keyed-stages": {"type": ["array", "string"], "items": {"enum": ["breaker", "rate-limit", "bulkhead"]}},
             "stages": {"type": ["array", "string"], "items": {"enum": ["timeout", "bulkhead", "retry", "hedge", "rate-limit", "breaker"]}},
             "names": {"type": ["array", "string"], "items": {"type": "string"}},
             "calls": {"type": ["array", "string"], "items": {"$ref": "#/definitions/calls"}}}
            """;

    @Test
    void theShippedSchemaIsMadeFromTheKeys() throws IOException {
        Path fresh = Path.of("target/seawall.schema.json");
        Files.writeString(fresh, schema().toPrettyString() + "\n");

        assertThat(SHIPPED).as("copy %s over it", fresh).hasSameTextualContentAs(fresh);
    }

    @Test
    void aValidatorAcceptsAGoodFileAndFindsMistakes() throws IOException {
        JsonSchema schema =
                JsonSchemaFactory.getInstance(SpecVersion.VersionFlag.V7).getSchema(schema());
        String good = Files.readString(ReadingTest.CHECKOUT);

        assertThat(schema.validate(new YAMLMapper().readTree(good))).isEmpty();
        assertThat(schema.validate(new YAMLMapper().readTree(OptionsTest.EVERY_OPTION)))
                .isEmpty();
        for (String bad : List.of(
                good.replace("window", "windw"), good.replace("300ms", "300"), good.replace("critical", "urgent"))) {
            assertThat(schema.validate(new YAMLMapper().readTree(bad))).isNotEmpty();
        }
    }

    private static ObjectNode schema() throws IOException {
        ObjectNode root = JSON.createObjectNode()
                .put("$schema", "http://json-schema.org/draft-07/schema#")
                .put("title", "seawall.yaml");
        root.setAll(block(Keys.SERVICE));
        ObjectNode sections = root.withObjectProperty("properties");
        sections.set("defaults", reference("dependency"));
        sections.set("templates", named(reference("dependency")));
        sections.set("dependencies", named(reference("dependency")));
        sections.set("routes", named(block(Keys.ROUTE)));
        sections.set("pools", named(block(Keys.POOL)));
        sections.set("listeners", named(block(Keys.LISTENER)));
        root.set("definitions", ((ObjectNode) JSON.readTree(TYPES)).set("dependency", block(Keys.DEPENDENCY)));
        return root;
    }

    private static ObjectNode block(Scope scope) {
        ObjectNode block = closed(JSON.createObjectNode());
        ObjectNode properties = block.withObjectProperty("properties");
        for (Key<?> key : scope.keys()) {
            String[] path = key.path().split("\\.", 2);
            ObjectNode value = reference(key.type().name()).put("description", key.meaning());
            if (path.length == 2) {
                ObjectNode group = properties.has(path[0])
                        ? properties.withObjectProperty(path[0])
                        : closed(properties.putObject(path[0]));
                group.withObjectProperty("properties").set(path[1], value);
            } else if (properties.get(path[0]) instanceof ObjectNode stage) {
                stage.put("description", key.meaning() + " 'none' turns it off.");
                stage.putArray("type").add("object").add("string").add("number").add("boolean");
                if (key == Keys.PER_KEY) {
                    stage.withArrayProperty("type").add("array");
                }
            } else {
                properties.set(path[0], value);
            }
        }
        return block;
    }

    private static ObjectNode closed(ObjectNode node) {
        return node.put("type", "object").put("additionalProperties", false);
    }

    private static JsonNode named(ObjectNode each) {
        return JSON.createObjectNode().put("type", "object").set("additionalProperties", each);
    }

    private static ObjectNode reference(String definition) {
        return JSON.createObjectNode().put("$ref", "#/definitions/" + definition);
    }
}
