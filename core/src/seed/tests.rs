//! Seeds from their bytes to a table in DuckDB. The examples are in cases.json.

use std::path::Path;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use indexmap::IndexMap;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde::Deserialize;
use serde_json::json;

use super::{Seed, SeedOptions, read};
use crate::diagnostic::{Code, Result};
use crate::warehouse::testing::{duckdb, relation, rows};

type Declared = Option<String>;
type Values = Vec<Option<String>>;

#[derive(Deserialize)]
struct Cases {
    /// Cells, their declared type, and the type and values in the warehouse.
    columns: Vec<(Vec<String>, Declared, String, Values)>,
    /// A file, and its columns and rows in the warehouse.
    files: Vec<(String, String, Vec<String>)>,
    /// A file, the type of its column `c`, and the line and words of the error.
    errors: Vec<(String, Declared, Option<usize>, String)>,
}

fn cases() -> Cases {
    serde_json::from_str(include_str!("cases.json")).unwrap()
}

fn parse(bytes: &[u8], delimiter: Option<char>, type_of_c: Declared) -> Result<Seed> {
    let column_types: IndexMap<_, _> = type_of_c.map(|t| ("c".to_owned(), t)).into_iter().collect();
    let options = SeedOptions {
        delimiter,
        column_types: &column_types,
    };
    read("seeds/s.csv", bytes, &options)
}

/// The columns and rows that DuckDB ends up with.
fn load(seed: &Seed) -> (String, Vec<String>) {
    let keys = json!({ "settings": { "TimeZone": "UTC" } });
    let warehouse = duckdb(Path::new("/"), keys, &Arc::default()).unwrap();
    let (dialect, table) = (&warehouse.dialect, relation("main", "s"));
    let mut db = warehouse.connector.connect(&|| false).unwrap();
    let columns = seed.columns.iter().map(|column| {
        let data_type = column
            .declared
            .as_deref()
            .unwrap_or(dialect.seed_type(column.inferred));
        format!("{} {data_type}", dialect.quote(&column.name))
    });
    let columns = columns.collect::<Vec<_>>().join(", ");
    db.execute(&format!("create table {table} ({columns})"))
        .unwrap();
    db.load(&table, &seed.rows).unwrap();
    let columns = dialect.columns(&mut *db, &table).unwrap().into_iter();
    let columns: Vec<_> = columns
        .map(|c| format!("{} {}", c.name, c.data_type))
        .collect();
    (
        columns.join(", "),
        rows(&mut *db, "select columns(*)::text from s"),
    )
}

#[test]
fn columns_get_their_types_and_values() {
    for (cells, declared, data_type, values) in cases().columns {
        let lines: Vec<_> = cells.iter().map(|cell| format!("x,\"{cell}\"\n")).collect();
        let seed = parse(
            format!("k,c\n{}", lines.concat()).as_bytes(),
            None,
            declared,
        )
        .unwrap();
        let values = values
            .iter()
            .map(|v| format!("x|{}", v.as_deref().unwrap_or("NULL")));
        assert_eq!(
            load(&seed),
            (format!("k VARCHAR, c {data_type}"), values.collect()),
            "{cells:?}"
        );
    }
}

#[test]
fn files_give_their_tables() {
    for (text, columns, rows) in cases().files {
        let seed = parse(text.as_bytes(), None, None).unwrap();
        assert_eq!(load(&seed), (columns, rows), "{text:?}");
    }
}

#[test]
fn errors_name_the_cause_and_the_line() {
    for (text, declared, line, words) in cases().errors {
        let error = parse(text.as_bytes(), None, declared).err().expect(&text);
        let problem = &error.diagnostics()[0];
        assert_eq!(
            (problem.code, problem.line),
            (Code::InvalidSeed, line),
            "{error}"
        );
        assert!(
            problem.message.contains(&words) && problem.hint.is_some(),
            "{error}"
        );
        assert_eq!(problem.path.as_deref(), Some("seeds/s.csv"));
    }
    let error = parse(b"name\nJos\xe9\n", None, None).err().unwrap();
    assert_eq!(error.diagnostics()[0].line, Some(2));
}

#[test]
fn files_as_people_save_them_give_the_clean_table() {
    let template = "Zip~Note~Price\n01234~\"two\nlines, \"\"é\"\" §\"~1.5\n00501~~2\n";
    let table = (
        "Zip VARCHAR, Note VARCHAR, Price DOUBLE".to_owned(),
        vec![
            "01234|two\nlines, \"é\" §|1.5".to_owned(),
            "00501|NULL|2.0".to_owned(),
        ],
    );
    let clean = template.replace('~', ",");
    let utf16 = format!("\u{feff}{clean}");
    let utf16: Vec<u8> = utf16.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(load(&parse(&utf16, None, None).unwrap()), table);
    let unusual = template.replace('~', "§");
    let expected = parse(unusual.as_bytes(), Some('§'), None).unwrap();
    assert_eq!(load(&expected), table);

    let forms = [
        template.to_owned(),
        format!("\u{feff}{}", template.replace('\n', "\r\n")),
        template.replace('\n', "\r"),
        format!("\n{}~~\n\n", template.replace("1.5\n", "1.5\n\n~~\n")),
        template
            .replace("Price\n", "Price~\n")
            .replace("5\n", "5~\n"),
        format!("Price list\n{template}"),
        format!("Price list~~\n~~\n{template}"),
        format!("Price list\nExported~2024-01-05\n\n{template}"),
    ];
    for delimiter in [",", ";", "\t", "|"] {
        for form in &forms {
            let text = form.replace('~', delimiter);
            let seed = parse(text.as_bytes(), None, None).expect(&text);
            assert_eq!(seed.rows, expected.rows, "{text:?}");
        }
    }
}

fn texts(seed: &Seed, column: usize) -> Vec<&str> {
    seed.rows
        .column(column)
        .as_string::<i32>()
        .iter()
        .flatten()
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 128, ..Default::default() })]

    #[test]
    fn a_clean_comma_file_is_never_misread(
        width in 1..4_usize,
        cells in prop::collection::vec("[ ;|\t,\"'#\n]{0,2}x[ ;|\t,\"'a-c]{0,4}", 0..12),
    ) {
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(&["one", "two", "three"][..width]).unwrap();
        let written: Vec<_> = cells.chunks_exact(width).collect();
        written.iter().for_each(|row| writer.write_record(*row).unwrap());
        let seed = parse(&writer.into_inner().unwrap(), None, None).unwrap();
        prop_assert_eq!(seed.columns.len(), width);
        for column in 0..width {
            let expected: Vec<&str> = written.iter().map(|row| row[column].as_str()).collect();
            prop_assert_eq!(texts(&seed, column), expected);
        }
    }

    #[test]
    fn every_double_stays_a_double(value in prop::num::f64::NORMAL) {
        let seed = parse(format!("c\n0.5\n{value:e}").as_bytes(), None, None).unwrap();
        prop_assert_eq!(&seed.columns[0].declared, &None);
        prop_assert_eq!(texts(&seed, 0)[1].parse(), Ok(value));
    }

    #[test]
    fn whole_numbers_keep_every_digit(value in "-?[1-9][0-9]{0,37}") {
        let seed = parse(format!("c\n{value}").as_bytes(), None, None).unwrap();
        prop_assert_eq!(texts(&seed, 0), [value]);
    }

    #[test]
    fn any_text_is_a_seed_or_a_located_error(
        text in "c[,;\t\"\n\r 0-2.eé:T/-]{0,30}",
        declared in prop::option::of("date|int|double"),
    ) {
        if let Err(error) = parse(text.as_bytes(), None, declared) {
            prop_assert_eq!(error.code(), Code::InvalidSeed);
            prop_assert!(error.diagnostics()[0].line.is_some());
        }
    }
}
