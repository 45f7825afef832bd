package dev.seawall.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.seawall.jdbc.internal.SqlEffect;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SqlEffectTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "select updated_at from t",
                "/* a */ -- b\n (SELECT 1);",
                "WITH a AS (SELECT 1) SELECT * FROM a",
                "WITH a (n) AS (SELECT 1) SELECT CAST(n AS NUMBER(3)) FROM a",
                "select count(*), max(\"update\") from t where a in (?, ?) and b = 'it''s; pay(); delete'",
                "select data #> '{a}' from t",
                "SET LOCAL app.tenant = 'a'",
                "SET TRANSACTION READ ONLY"
            })
    void plainQueriesAndSessionSettingsRead(String sql) {
        assertThat(SqlEffect.of(sql).mayWrite()).isFalse();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "insert into t values (1) returning id",
                "with a as (delete from t) select 1",
                "select 1; call pay()",
                "{call pay()}",
                "/* select */ call pay() /* */ select",
                "select pay ()",
                "select pay/* */()",
                "select \"pay\"()",
                "select [pay]()",
                "select billing.count(1)",
                "select * into copy from t",
                "select next value for ids",
                "select ids.nextval from dual",
                "select * from final table (insert into t values (1))",
                "select 1 /*! , pay() */",
                "select 1--pay()",
                "select 'a\\'', pay(), '\\''",
                "select $$'$$, pay(), $$'$$",
                "select 1 # it's\n, pay() # it's",
                "select /* /* */ ' */ pay() /* ' */",
                "set @a = pay()",
                "set global read_only = 1",
                "explain analyze delete from t"
            })
    void anythingElseMayWrite(String sql) {
        assertThat(SqlEffect.of(sql).mayWrite()).isTrue();
    }

    @Test
    void onlyOneStatementIsUndoneWhole() {
        assertThat(SqlEffect.of("update t set a = ';';")).isEqualTo(SqlEffect.WRITE);
        assertThat(SqlEffect.of("update t set a = 1; update t set a = 2")).isEqualTo(SqlEffect.STEPS);
        assertThat(SqlEffect.of("DO $$ BEGIN PERFORM 1; END $$")).isEqualTo(SqlEffect.STEPS);
        assertThat(SqlEffect.of("update t set a = 1; commit")).isEqualTo(SqlEffect.COMMIT);
    }

    @Test
    void noTextAfterAChangeMakesItARead() {
        var random = new Random(1);
        String[] pieces = {"select", "set", "(", ")", ";", "'", "\"", "--", "/*", "*/", "\n", " ", "$", "#", "\\", "é"};
        for (int round = 0; round < 5000; round++) {
            var sql = new StringBuilder("delete ");
            random.ints(random.nextInt(8), 0, pieces.length).forEach(piece -> sql.append(pieces[piece]));
            assertThat(SqlEffect.of(sql.toString()).mayWrite()).as("%s", sql).isTrue();
        }
    }

    @Test
    void preparedTextsWithOneHashKeepTheirOwnEffects() {
        String read = "select abs(1)";
        String write = "select acT(1)";
        assertThat(write).hasSameHashCodeAs(read);

        assertThat(Stream.of(read, write, write, read).map(SqlEffect::ofPrepared))
                .containsExactly(SqlEffect.READ, SqlEffect.WRITE, SqlEffect.WRITE, SqlEffect.READ);
    }
}
