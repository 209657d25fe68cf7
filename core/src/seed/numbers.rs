//! Numbers as people write them, and the smallest type that holds them unchanged.

use arrow_array::StringArray;

use super::column::{BadCell, all};

const DECIMAL_DIGITS: usize = 38;
/// A double holds any number of this many digits.
const DOUBLE_DIGITS: usize = 15;

pub(super) enum Size {
    Integer,
    BigInteger,
    Double,
    Decimal { scale: usize },
}

#[derive(Clone, Copy)]
struct Style {
    point: char,
    groups: &'static [char],
}

const POINT: Style = Style {
    point: '.',
    groups: &[',', '_'],
};
const COMMA: Style = Style {
    point: ',',
    groups: &['.', ' ', '\u{a0}', '\u{202f}'],
};

/// The size and values of a column of numbers; `None` for any other column.
pub(super) fn infer(
    values: &[Option<&str>],
    delimiter: char,
) -> Result<Option<(Size, StringArray)>, BadCell> {
    let present = || values.iter().flatten();
    let only_words = present().next().is_some() && present().all(|value| is_not_finite(value));
    if only_words || present().any(|value| is_code(value)) {
        return Ok(None);
    }
    // Spreadsheets write semicolons exactly where the comma is the decimal mark.
    let Some(numbers) = parse_column(values, delimiter == ';', delimiter)? else {
        return Ok(None);
    };
    Ok(size(&numbers).map(|size| {
        let spell = |number: &Number| match size {
            Size::Double => number.for_double(),
            _ => number.plain(),
        };
        let values = numbers
            .iter()
            .map(|number| number.as_ref().map(spell))
            .collect();
        (size, values)
    }))
}

/// The values of a column that is declared as a number.
pub(super) fn declared(
    values: &[Option<&str>],
    delimiter: char,
    is_whole: bool,
) -> Result<StringArray, BadCell> {
    let has_comma_style = !is_whole || all(values, |value| Number::parse(value, POINT)).is_none();
    if let Some(numbers) = parse_column(values, has_comma_style, delimiter)? {
        return Ok(numbers
            .iter()
            .map(|number| number.as_ref().map(Number::plain))
            .collect());
    }
    // The warehouse may know a spelling such as 0x1F.
    let spell = |(row, value): (usize, &Option<&str>)| match value {
        None => Ok(None),
        Some(value) if value.starts_with("0x") => Ok(Some(value.to_string())),
        Some(value) => Number::parse(value, POINT)
            .map(|n| Some(n.plain()))
            .ok_or(BadCell {
                row,
                problem: "is not a number, or is not written as the others are",
                hint: "write it as in -1234.5, leave the cell empty, or declare the column as text",
            }),
    };
    values.iter().enumerate().map(spell).collect()
}

/// Reads a whole column in one style.
fn parse_column(
    values: &[Option<&str>],
    may_have_decimal_commas: bool,
    delimiter: char,
) -> Result<Option<Vec<Option<Number>>>, BadCell> {
    let with_points = all(values, |value| Number::parse(value, POINT));
    let first_comma = values
        .iter()
        .position(|value| value.is_some_and(|v| v.contains(',')));
    let Some(row) = first_comma.filter(|_| may_have_decimal_commas) else {
        return Ok(with_points);
    };
    match (
        with_points,
        all(values, |value| Number::parse(value, COMMA)),
    ) {
        (Some(_), Some(_)) if delimiter == ';' => Err(BadCell {
            row,
            problem: "is ambiguous: its comma may mark decimals or thousands",
            hint: "write 1.234 for a fraction, and 1234 for a whole number",
        }),
        (with_points, with_commas) => Ok(with_points.or(with_commas)),
    }
}

/// A postcode or a phone number, which would lose its leading zeros or its plus.
fn is_code(value: &str) -> bool {
    let unsigned = value.trim_start_matches(['+', '-']);
    let is_phone = value.starts_with('+')
        && unsigned.bytes().all(|byte| byte.is_ascii_digit())
        && value.parse::<i32>().is_err();
    is_phone || matches!(unsigned.as_bytes(), [b'0', b'0'..=b'9', ..])
}

fn is_not_finite(value: &str) -> bool {
    let word = value.strip_prefix(['+', '-']).unwrap_or(value);
    ["nan", "inf", "infinity"]
        .iter()
        .any(|other| word.eq_ignore_ascii_case(other))
}

fn size(numbers: &[Option<Number>]) -> Option<Size> {
    let (mut whole_digits, mut scale) = (0, 0);
    for number in numbers.iter().flatten() {
        let (whole, fraction) = number.places();
        whole_digits = whole_digits.max(whole);
        scale = scale.max(fraction);
    }
    let every = |fits: &dyn Fn(&Number) -> bool| numbers.iter().flatten().all(fits);
    if scale == 0 && every(&|number| number.plain().parse::<i32>().is_ok()) {
        return Some(Size::Integer);
    }
    if scale == 0 && every(&|number| number.plain().parse::<i64>().is_ok()) {
        return Some(Size::BigInteger);
    }
    let is_finite = every(&|number| matches!(number, Number::Finite { .. }));
    let fits_decimal = is_finite && whole_digits + scale <= DECIMAL_DIGITS;
    // Long whole numbers are ids, whose type should not depend on how round they happen to be.
    if (scale > 0 || !fits_decimal) && every(&Number::fits_double) {
        return Some(Size::Double);
    }
    fits_decimal.then_some(Size::Decimal { scale })
}

enum Number {
    /// `digits` times ten to the `exponent`. The digits have no zero at either end.
    Finite {
        sign: &'static str,
        digits: String,
        exponent: i64,
    },
    NotFinite(&'static str),
}

impl Number {
    fn parse(value: &str, style: Style) -> Option<Self> {
        let sign = if value.starts_with('-') { "-" } else { "" };
        if is_not_finite(value) {
            return Some(Self::NotFinite(match value.ends_with(['n', 'N']) {
                true => "NaN",
                false if sign.is_empty() => "Infinity",
                false => "-Infinity",
            }));
        }
        let unsigned = value.strip_prefix(['+', '-']).unwrap_or(value);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let exponent = exponent.parse::<i16>().ok()?;
        let (whole, fraction) = mantissa.split_once(style.point).unwrap_or((mantissa, ""));
        let digits = ungrouped(whole, style)? + fraction;
        if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let significant = digits.trim_end_matches('0');
        let zeros = digits.len() - significant.len();
        let exponent = i64::from(exponent) + zeros as i64 - fraction.len() as i64;
        Some(Self::Finite {
            sign,
            digits: significant.trim_start_matches('0').to_owned(),
            exponent: if significant.is_empty() { 0 } else { exponent },
        })
    }

    /// How many digits stand before and after the point.
    fn places(&self) -> (usize, usize) {
        let Self::Finite {
            digits, exponent, ..
        } = self
        else {
            return (0, 0);
        };
        let count = |places: i64| usize::try_from(places).unwrap_or(0);
        (count(digits.len() as i64 + exponent), count(-exponent))
    }

    /// Whether the nearest double prints as the same digits.
    fn fits_double(&self) -> bool {
        let Self::Finite { digits, .. } = self else {
            return true;
        };
        let nearest: f64 = self.for_double().parse().unwrap_or(f64::NAN);
        if digits.is_empty() || (nearest.is_normal() && digits.len() <= DOUBLE_DIGITS) {
            return true;
        }
        let precision = digits.len().min(2 * DECIMAL_DIGITS) - 1;
        let same_digits = |printed: String| matches!(Self::parse(&printed, POINT), Some(Self::Finite { digits: kept, .. }) if kept == *digits);
        same_digits(format!("{nearest:e}")) || same_digits(format!("{nearest:.precision$e}"))
    }

    fn for_double(&self) -> String {
        match self {
            Self::Finite {
                sign,
                digits,
                exponent,
            } => format!("{sign}0{digits}e{exponent}"),
            Self::NotFinite(word) => word.to_string(),
        }
    }

    /// Without an exponent, which integers and decimals do not take everywhere.
    fn plain(&self) -> String {
        let (whole, scale) = self.places();
        match self {
            Self::Finite { digits, .. } if digits.is_empty() => "0".to_owned(),
            Self::Finite { sign, digits, .. } if whole.max(scale) <= 2 * DECIMAL_DIGITS => {
                match digits.split_at_checked(whole).filter(|_| scale > 0) {
                    None => format!("{sign}{digits:0<whole$}"),
                    Some((before, after)) => format!("{sign}{before:0>1}.{after:0>scale$}"),
                }
            }
            _ => self.for_double(),
        }
    }
}

/// The digits of a whole part, if its marks stand between groups of three.
fn ungrouped(whole: &str, style: Style) -> Option<String> {
    let Some((first, rest)) = whole.split_once(style.groups) else {
        return Some(whole.to_owned());
    };
    let is_grouped = (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && rest.split(style.groups).all(|group| group.len() == 3);
    is_grouped.then(|| whole.replace(style.groups, ""))
}
