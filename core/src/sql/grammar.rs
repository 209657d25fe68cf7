//! The sqlparser dialect for each flavour.

use std::any::TypeId;

use sqlparser::dialect::{
    BigQueryDialect, Dialect, DuckDbDialect, GenericDialect, PostgreSqlDialect, SnowflakeDialect,
};

use super::Flavour;

pub(super) fn dialect(flavour: Flavour) -> &'static dyn Dialect {
    match flavour {
        Flavour::DuckDb => &DuckDb,
        Flavour::Postgres => &PostgreSqlDialect {},
        Flavour::Trino => &Trino,
        Flavour::BigQuery => &BigQueryDialect,
        Flavour::Snowflake => &SnowflakeDialect,
        Flavour::Generic => &GenericDialect,
    }
}

/// Declares a dialect that the parser takes for `$base`, with the listed features.
macro_rules! grammar {
    ($name:ident like $base:ident: $($feature:ident)*) => {
        #[derive(Debug)]
        struct $name;

        impl Dialect for $name {
            fn dialect(&self) -> TypeId {
                TypeId::of::<$base>()
            }

            fn is_identifier_start(&self, ch: char) -> bool {
                DuckDbDialect.is_identifier_start(ch)
            }

            fn is_identifier_part(&self, ch: char) -> bool {
                DuckDbDialect.is_identifier_part(ch)
            }

            fn supports_string_literal_column_alias(&self, explicit: bool) -> bool {
                explicit
            }

            $(fn $feature(&self) -> bool {
                true
            })*
        }
    };
}

// sqlparser's own DuckDB dialect lacks RENAME, `lambda x:`, `e'…'` and some more.
grammar! {
    DuckDb like DuckDbDialect:
    allow_extract_custom
    allow_extract_single_quotes
    support_map_literal_syntax
    supports_aggregate_order_by_with_empty_args
    supports_array_typedef_with_brackets
    supports_bitwise_shift_operators
    supports_comma_separated_trim
    supports_comparison_in_between_low_bound
    supports_cte_materialization
    supports_dictionary_syntax
    supports_filter_during_aggregation
    supports_from_first_select
    supports_group_by_expr
    supports_lambda_functions
    supports_lambda_keyword_syntax
    supports_map_typedef_with_parentheses
    supports_named_fn_args_with_assignment_operator
    supports_nested_comments
    supports_notnull_operator
    supports_numeric_literal_underscores
    supports_order_by_all
    supports_select_wildcard_exclude
    supports_select_wildcard_rename
    supports_select_wildcard_replace
    supports_string_escape_constant
    supports_tilde_like_match_operator
    supports_trailing_commas
    supports_window_function_null_treatment_arg
}

grammar! {
    Trino like GenericDialect:
    allow_extract_custom
    supports_array_typedef_with_parentheses
    supports_filter_during_aggregation
    supports_group_by_expr
    supports_lambda_functions
    supports_map_typedef_with_parentheses
    supports_numeric_literal_underscores
    supports_parens_around_table_factor
    supports_unicode_string_literal
}
