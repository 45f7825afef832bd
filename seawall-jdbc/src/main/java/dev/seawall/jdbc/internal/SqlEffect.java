package dev.seawall.jdbc.internal;

import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What a statement may do, told from its text alone. In doubt, it writes. */
public enum SqlEffect {
    /** It changes no stored data. */
    READ,
    /** The same, and it asks the database to refuse writes. */
    READ_ONLY_MODE,
    /** One statement that may write, and that the database undoes whole if it fails. */
    WRITE,
    /** It may write in several steps, as a procedure or a script does. */
    STEPS,
    /** It changes the schema or the locks, which commits the open transaction on every database but PostgreSQL. */
    IMPLICIT_COMMIT,
    /** It commits. */
    COMMIT;

    private static final Pattern PLAIN_CHANGE = Pattern.compile("(?i)\\s*+(?:insert|update|delete)\\s");
    private static final Set<String> QUERIES = words("select with values table show");
    private static final Set<String> CHANGES = words("insert update delete merge replace");
    private static final Set<String> HARMLESS = words("savepoint release rollback");
    private static final Set<String> SESSION_SETTINGS = words("local session transaction search_path @");
    private static final Set<String> IMPLICIT_COMMITS =
            words("create alter drop truncate rename grant revoke begin start lock unlock analyze optimize comment");
    /** The words before a parenthesis that cannot write: SQL's own, and the built-in functions in common use. */
    private static final Set<String> PURE = words("""
            select from join lateral on using where and or not in exists any all some as materialized values row array
            case when then else between like ilike is distinct by having over filter group union intersect except limit
            offset first next top index key rollup cube sets against match interval varying
            char varchar decimal numeric timestamp time date datetime cast convert coalesce nullif ifnull isnull nvl if
            greatest least count sum avg min max every bool_and bool_or string_agg array_agg group_concat listagg
            stddev variance percentile_cont percentile_disc row_number rank dense_rank ntile lag lead first_value
            last_value abs ceil ceiling floor round trunc mod power sqrt exp ln log sign rand random
            lower upper length char_length character_length octet_length trim ltrim rtrim substring substr left right
            concat concat_ws replace repeat reverse position locate instr lpad rpad split_part regexp_replace md5 hex
            now current_timestamp localtimestamp statement_timestamp clock_timestamp utc_timestamp unix_timestamp
            extract date_trunc date_part date_add date_sub dateadd datediff timestampdiff date_format year month day
            hour minute second age to_char to_date to_timestamp to_number to_tsvector to_tsquery plainto_tsquery ts_rank
            json_object json_array json_extract json_unquote json_value json_contains json_agg jsonb_agg json_arrayagg
            json_build_object jsonb_build_object to_json to_jsonb row_to_json unnest cardinality array_length
            generate_series system_range version database current_database current_schema current_setting set_config
            connection_id session_id pg_backend_pid last_insert_id sleep pg_sleep
            """);

    private record Known(String sql, SqlEffect effect) {}

    /** An ORM prepares the same long statements again and again. Threads may overwrite each other's entries. */
    private static final @Nullable Known[] RECENTLY_PREPARED = new Known[1024];

    private static final int LONGEST_KEPT = 8192;

    private static Set<String> words(String text) {
        return Set.of(text.strip().split("\\s+"));
    }

    public boolean mayWrite() {
        return this != READ && this != READ_ONLY_MODE;
    }

    /** Returns the effect of this and then another statement. */
    public SqlEffect and(SqlEffect next) {
        SqlEffect stronger = compareTo(next) >= 0 ? this : next;
        return stronger == WRITE ? STEPS : stronger;
    }

    /** Like {@link #of}, for a text that is likely to come again. */
    public static SqlEffect ofPrepared(@Nullable String sql) {
        if (sql == null || sql.length() > LONGEST_KEPT) {
            return of(sql);
        }
        int place = Math.floorMod(sql.hashCode(), RECENTLY_PREPARED.length);
        Known known = RECENTLY_PREPARED[place];
        if (known == null || !known.sql.equals(sql)) {
            known = new Known(sql, of(sql));
            RECENTLY_PREPARED[place] = known;
        }
        return known.effect;
    }

    public static SqlEffect of(@Nullable String sql) {
        if (sql == null) {
            return STEPS;
        }
        if (sql.indexOf(';') < 0 && PLAIN_CHANGE.matcher(sql).lookingAt()) {
            return WRITE; // without reading what may be megabytes of values
        }
        var tokens = new SqlTokens(sql);
        SqlEffect effect = null;
        for (List<String> statement = tokens.nextStatement(); statement != null; statement = tokens.nextStatement()) {
            SqlEffect next = ofOne(statement, tokens.isCertain());
            effect = effect == null ? next : effect.and(next);
        }
        if (effect == null) {
            return STEPS;
        }
        if (tokens.isCertain()) {
            return effect;
        }
        return sql.indexOf(';') >= 0 ? effect.and(STEPS) : effect.mayWrite() ? effect : WRITE;
    }

    private static SqlEffect ofOne(List<String> tokens, boolean certain) {
        int start = 0;
        while (start < tokens.size() - 1 && tokens.get(start).equals("(")) {
            start++;
        }
        String first = tokens.get(start);
        String second = start + 1 < tokens.size() ? tokens.get(start + 1) : "";
        if (CHANGES.contains(first)) {
            return WRITE;
        }
        if (QUERIES.contains(first)) {
            return mayWrite(tokens) ? WRITE : READ;
        }
        if (first.equals("commit") || (first.equals("end") && certain)) { // or it may end a block of code
            return COMMIT;
        }
        if (first.equals("set") && tokens.contains("autocommit")) {
            return IMPLICIT_COMMIT;
        }
        if (first.equals("set") && SESSION_SETTINGS.contains(second) && !mayWrite(tokens)) {
            return tokens.contains("only") ? READ_ONLY_MODE : READ;
        }
        if (IMPLICIT_COMMITS.contains(first) && !tokens.contains("temporary")) {
            return IMPLICIT_COMMIT;
        }
        return HARMLESS.contains(first) ? READ : STEPS;
    }

    /** A query may write through a change inside it, a sequence, or a function that is not known here. */
    private static boolean mayWrite(List<String> tokens) {
        for (int i = 1; i < tokens.size(); i++) {
            String token = tokens.get(i);
            String before = tokens.get(i - 1);
            boolean writes = switch (token) {
                case "insert", "update", "delete", "merge", "into", "nextval" -> true;
                case "value" -> before.equals("next");
                case "(" -> SqlTokens.isName(before) && !isPure(before, i < 2 ? "" : tokens.get(i - 2));
                default -> false;
            };
            if (writes) {
                return true;
            }
        }
        return false;
    }

    private static boolean isPure(String name, String before) {
        return switch (before) {
            case "." -> false; // a schema's own function, whatever it is called
            case "as", "with", "recursive" -> true; // an alias and its columns, or a type and its size
            default -> PURE.contains(name);
        };
    }
}
