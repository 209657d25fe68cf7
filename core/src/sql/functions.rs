//! What is known about functions, by name. Nothing is assumed of one that is not listed.

use super::Flavour;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Nature {
    /// The same arguments always give the same value.
    Deterministic,
    /// It reads the clock, the session or a random generator.
    Volatile,
    /// Deterministic, and turns one row into several.
    Expanding,
    /// An aggregate that does not depend on the order of its rows.
    Aggregate,
    /// An aggregate or window function that needs an ORDER BY to be repeatable.
    Ordered,
    /// An aggregate that may differ from run to run, whatever the order.
    Arbitrary,
    Unknown,
}

impl Nature {
    pub fn aggregates(self) -> bool {
        matches!(self, Self::Aggregate | Self::Ordered | Self::Arbitrary)
    }
}

/// The nature of a call, by its name in lower case.
pub(super) fn nature(name: &str, arity: usize) -> Nature {
    let name = ["pg_catalog.", "safe."]
        .iter()
        .find_map(|prefix| name.strip_prefix(prefix))
        .unwrap_or(name);
    match (name, arity) {
        // With fewer arguments, these measure from now.
        ("age", 1) | ("unix_timestamp", 0) => Nature::Volatile,
        ("age", _) => Nature::Deterministic,
        _ => lookup(name).unwrap_or(Nature::Unknown),
    }
}

fn lookup(name: &str) -> Option<Nature> {
    static NATURES: std::sync::LazyLock<foldhash::HashMap<&str, Nature>> =
        std::sync::LazyLock::new(|| {
            let lists = [
                (DETERMINISTIC, Nature::Deterministic),
                (VOLATILE, Nature::Volatile),
                (EXPANDING, Nature::Expanding),
                (AGGREGATE, Nature::Aggregate),
                (ORDERED, Nature::Ordered),
                (ARBITRARY, Nature::Arbitrary),
            ];
            let each = lists.into_iter().flat_map(|(names, nature)| {
                names.split_whitespace().map(move |name| (name, nature))
            });
            each.collect()
        });
    NATURES.get(name).copied()
}

fn listed(list: &str, name: &str) -> bool {
    list.split_whitespace()
        .any(|n| n.eq_ignore_ascii_case(name))
}

/// Whether a DuckDB function takes a lambda after its first argument.
pub(super) fn takes_lambda(name: &str) -> bool {
    let verb = ["list_", "array_"].iter().find_map(|prefix| {
        let (start, verb) = name.split_at_checked(prefix.len())?;
        start.eq_ignore_ascii_case(prefix).then_some(verb)
    });
    listed("transform apply filter reduce", verb.unwrap_or(name))
}

/// Whether a bare word that is no column is a value of the session.
pub(super) fn is_session_value(word: &str) -> bool {
    let words = "current_catalog current_database current_date current_datetime current_path
        current_role current_schema current_time current_timestamp current_user localtime
        localtimestamp session_user sysdate user";
    listed(words, word)
}

/// Whether a table may have this column without listing it.
pub(super) fn is_hidden_column(name: &str) -> bool {
    let names = "rowid ctid oid tableoid xmin xmax cmin cmax filename file_row_number
        _file_name _partitiondate _partitiontime _table_suffix";
    listed(names, name) || name.contains('$')
}

/// Whether this argument is the place for a bare unit of time, as in `dateadd(day, 1, x)`.
pub(super) fn takes_unit(flavour: Flavour, name: &str, position: usize) -> bool {
    let names = match (flavour, position) {
        (Flavour::BigQuery, 1) => "date_trunc datetime_trunc time_trunc timestamp_trunc last_day",
        (Flavour::BigQuery, 2) => "date_diff datetime_diff time_diff timestamp_diff",
        (Flavour::Snowflake | Flavour::Generic, 0) => {
            "dateadd datediff date_part date_trunc timeadd timediff timestampadd timestampdiff"
        }
        (Flavour::Snowflake, 1) => "last_day",
        _ => return false,
    };
    listed(names, name.strip_prefix("safe.").unwrap_or(name))
}

/// Whether a bare word among a function's arguments could be a keyword, and so no missing column.
pub(super) fn may_take_keywords(flavour: Flavour, name: &str) -> bool {
    matches!(
        flavour,
        Flavour::BigQuery | Flavour::Snowflake | Flavour::Generic
    ) && (name == "trunc" || nature(name, 2) == Nature::Unknown)
}

const DETERMINISTIC: &str = "
    coalesce decode equal_null greatest if iff ifnull least nullif nullifzero nvl nvl2 row try
    zeroifnull grouping grouping_id

    abs acos asin atan atan2 bit_count cbrt ceil ceiling cos cosh cot degrees div div0 div0null even
    exp factorial floor gcd ieee_divide is_finite is_inf is_infinite is_nan isfinite isinf isnan lcm
    ln log log10 log2 mod pi pow power radians round round_even safe_add safe_divide safe_multiply
    safe_negate safe_subtract sign sin sinh sqrt square tan tanh trunc truncate width_bucket xor
    bitwise_and bitwise_not bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift

    ascii base64 bit_length btrim byte_length char_length character_length charindex chr concat
    concat_ws contains contains_substr encode ends_with endswith format from_base from_base64
    from_hex from_utf8 hex initcap instr lcase left len length levenshtein lower lpad ltrim
    octet_length position prefix printf regexp_contains regexp_count regexp_extract
    regexp_extract_all regexp_full_match regexp_instr regexp_like regexp_match regexp_replace
    regexp_split regexp_split_to_array regexp_substr repeat replace reverse right rpad rtrim split
    split_part starts_with startswith str_split string_split string_split_regex string_to_array
    strip_accents strlen strpos substr substring suffix to_base to_base64 to_char to_decimal
    to_double to_hex to_number to_utf8 to_varchar translate trim try_to_decimal try_to_double
    try_to_number ucase unhex unicode upper from_big_endian_32 from_big_endian_64 to_big_endian_64

    crc32 farm_fingerprint hash md5 md5_number sha1 sha2 sha256 sha512 xxhash64

    at_timezone convert_timezone date date_add date_diff date_format date_from_parts date_parse
    date_part date_sub date_trunc dateadd datediff datepart datesub datetime datetime_add
    datetime_diff datetime_sub datetime_trunc datetrunc date_bin day day_of_month day_of_week
    day_of_year dayname dayofmonth dayofweek dayofyear epoch epoch_ms epoch_ns epoch_us format_date
    format_datetime format_timestamp from_iso8601_date from_iso8601_timestamp from_unixtime hour
    isodow isoyear last_day last_day_of_month make_date make_interval make_time make_timestamp
    minute month monthname parse_date parse_datetime parse_timestamp quarter second strftime
    strptime time time_bucket time_diff time_trunc timestamp timestamp_add timestamp_diff
    timestamp_micros timestamp_millis timestamp_seconds timestamp_sub timestamp_trunc timestampadd
    timestampdiff timezone to_date to_days to_hours to_iso8601 to_minutes to_months to_seconds
    to_timestamp to_timestamp_ntz to_unixtime to_weeks to_years try_strptime try_to_date
    try_to_timestamp unix_date unix_micros unix_millis unix_seconds week weekofyear with_timezone
    year yearweek add_months generate_date_array generate_timestamp_array

    from_json get get_path json json_array json_array_length json_build_array json_build_object
    json_extract json_extract_array json_extract_path json_extract_path_text json_extract_scalar
    json_extract_string json_format json_keys json_object json_parse json_query json_query_array
    json_type json_typeof json_valid json_value json_value_array jsonb_array_length
    jsonb_build_array jsonb_build_object jsonb_extract_path jsonb_extract_path_text jsonb_typeof
    object_construct parse_json row_to_json to_json to_json_string to_jsonb try_parse_json

    all_match any_match array_append array_cat array_concat array_construct array_contains
    array_extract array_filter array_join array_length array_max array_min array_position array_size
    array_slice array_sort array_to_string array_transform cardinality element_at filter flatten
    generate_array list_append list_apply list_concat list_contains list_extract list_filter
    list_has_all list_has_any list_max list_min list_position list_reduce list_reverse list_slice
    list_sort list_sum list_transform list_value map map_keys map_values offset ordinal range reduce
    safe_offset safe_ordinal sequence slice struct_extract struct_insert struct_pack transform";

const VOLATILE: &str = "
    clock_timestamp current_catalog current_database current_date current_datetime current_role
    current_schema current_setting current_time current_timestamp current_user currval
    gen_random_uuid generate_uuid get_current_time get_current_timestamp getdate getvariable
    localtime localtimestamp nextval now rand random session_user statement_timestamp sysdate
    timeofday today transaction_timestamp user uuid uuid_string uuidv4 uuidv7";

const EXPANDING: &str = "
    generate_series generate_subscripts json_array_elements json_array_elements_text
    json_object_keys jsonb_array_elements jsonb_array_elements_text jsonb_object_keys
    regexp_matches regexp_split_to_table string_to_table unnest";

const AGGREGATE: &str = "
    approx_count_distinct approx_distinct arg_max arg_min argmax argmin avg bit_and bit_or bit_xor
    bool_and bool_or booland_agg boolor_agg corr count count_if count_star countif covar_pop
    covar_samp entropy every favg fsum geomean geometric_mean histogram kurtosis logical_and
    logical_or mad max max_by mean median min min_by percentile_cont percentile_disc product quantile
    quantile_cont quantile_disc regr_avgx regr_avgy regr_count regr_intercept regr_r2 regr_slope
    skewness stddev stddev_pop stddev_samp sum var_pop var_samp variance";

const ORDERED: &str = "
    any_value arbitrary array_agg array_concat_agg first group_concat json_agg json_group_array
    json_group_object json_object_agg jsonb_agg jsonb_object_agg last list listagg map_agg mode
    object_agg string_agg

    cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank
    row_number";

const ARBITRARY: &str = "
    approx_percentile approx_quantile approx_quantiles approx_top_count approx_top_k
    reservoir_quantile";
