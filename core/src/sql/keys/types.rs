//! Enough about types to tell that comparing two values converts neither.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use recursive::recursive;

use crate::sql::Flavour;
use crate::sql::functions::Nature;
use crate::sql::tree::{Expr, ExprId, Kind, Query, Test};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Type {
    Unknown,
    /// The literal NULL, which takes any type.
    Null,
    /// A signed integer, with its width in bytes if that is known.
    Integer(Option<u8>),
    Text,
    Named(Rc<str>),
    /// Not known, but the same as that of any value that is made in the same way.
    Like(u64),
}

impl Type {
    pub fn parse(text: &str, flavour: Flavour) -> Self {
        let text = text.trim().to_ascii_lowercase().replace(", ", ",");
        let base = text.split('(').next().unwrap_or_default().trim();
        let name = match (base, flavour) {
            _ if text.ends_with(']') || text.contains("collate") => &text,
            // PostgreSQL's information schema has one name for all of these.
            ("user-defined", _) => return Self::Unknown,
            ("varchar" | "character varying" | "text" | "string", _) => return Self::Text,
            ("number", Flavour::Snowflake) if text == "number" || text == "number(38,0)" => {
                return Self::Integer(Some(16));
            }
            _ => match (integer_width(&text), flavour) {
                (Some(_), Flavour::Snowflake) => return Self::Integer(Some(16)),
                (Some(_), Flavour::BigQuery) => return Self::Integer(Some(8)),
                (Some(width), _) => return Self::Integer(Some(width)),
                (None, _) => &text,
            },
        };
        Self::Named(match name.as_str() {
            "bool" => "boolean".into(),
            "timestamp without time zone" => "timestamp".into(),
            "timestamp with time zone" => "timestamptz".into(),
            _ => name.replace("numeric", "decimal").into(),
        })
    }

    /// Whether equal values of the two are the same key.
    pub fn compares_with(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Unknown | Self::Null, _) => false,
            (Self::Integer(_), Self::Integer(_)) => true,
            _ => self == other,
        }
    }

    /// Whether any function gives the same for equal values of the two.
    pub fn stands_for(&self, other: &Self) -> bool {
        let is_exact = matches!(self, Self::Integer(Some(_)) | Self::Text | Self::Named(_));
        self == other && is_exact && !self.has_equal_twins()
    }

    /// Whether values can be equal and still differ: 0.0 and -0.0, 1.0 and 1.00, a day and 24 hours.
    pub fn has_equal_twins(&self) -> bool {
        let Self::Named(name) = self else {
            return false;
        };
        let exact =
            "date timestamp boolean uuid blob bytea decimal( enum( utiny usmall uint ubig uhuge";
        name.ends_with(']') || !exact.split(' ').any(|start| name.starts_with(start))
    }

    pub fn is_float(&self) -> bool {
        matches!(self, Self::Named(name) if ["double", "float", "real"].iter().any(|p| name.starts_with(p)))
    }

    /// Whether every warehouse can group and join by it.
    pub fn has_equality(&self) -> bool {
        let lacking = [
            "json", "xml", "geo", "struct", "record", "array", "map", "point", "variant",
        ];
        !matches!(self, Self::Named(name) if lacking.iter().any(|p| name.starts_with(p)))
    }

    pub fn is_known(&self) -> bool {
        matches!(self, Self::Integer(_) | Self::Text | Self::Named(_))
    }

    /// The type of a value that is either of the two, if neither is converted.
    fn merge(self, other: Self) -> Self {
        match (self, other) {
            (Self::Null, only) | (only, Self::Null) => only,
            (a, b) if a == b => a,
            (Self::Integer(_), Self::Integer(_)) => Self::Integer(None),
            _ => Self::Unknown,
        }
    }
}

fn integer_width(name: &str) -> Option<u8> {
    Some(match name {
        "tinyint" | "int1" => 1,
        "smallint" | "int2" => 2,
        "int" | "integer" | "int4" => 4,
        "bigint" | "int8" | "int64" => 8,
        "hugeint" => 16,
        _ => return None,
    })
}

pub(super) struct Types<'q> {
    query: &'q Query,
    known: Vec<Option<Type>>,
}

impl<'q> Types<'q> {
    pub fn new(query: &'q Query) -> Self {
        let known = vec![None; query.exprs.len()];
        Self { query, known }
    }

    #[recursive]
    pub fn of(&mut self, id: ExprId) -> Type {
        if let Some(known) = &self.known[id.0] {
            return known.clone();
        }
        let found = self.work_out(&self.query[id]);
        self.known[id.0] = Some(found.clone());
        found
    }

    fn work_out(&mut self, expr: &'q Expr) -> Type {
        let query = self.query;
        match &expr.kind {
            Kind::Stored {
                data_type: Some(text),
                ..
            }
            | Kind::Cast(text) => Type::parse(text, query.flavour),
            Kind::Stored { input, name, .. } => like(&(input, name)),
            Kind::Column { source, index, .. } => self.of(query.source_column(*source, *index)),
            Kind::Shared if query.flavour == Flavour::DuckDb => self.of(expr.args[0]),
            Kind::Branches(_) | Kind::Shared | Kind::Coalesce => {
                let types = expr.args.iter().map(|&arg| self.of(arg));
                types.fold(Type::Null, Type::merge)
            }
            Kind::Literal => match &*expr.form {
                "null" => Type::Null,
                "true" | "false" => Type::Named("boolean".into()),
                text if text.starts_with('\'') => Type::Text,
                text if text.parse::<i64>().is_ok() => Type::Integer(None),
                _ => Type::Unknown,
            },
            Kind::Subquery {
                relation,
                test: Test::Value,
            } if expr.args.is_empty() && query[*relation].declared == 1 => {
                self.of(query[*relation].columns[0].expr)
            }
            Kind::Aggregate(call) if call.arity == 1 && ["min", "max"].contains(&&*call.name) => {
                self.of(expr.args[0])
            }
            Kind::And | Kind::Or | Kind::Equal => Type::Named("boolean".into()),
            Kind::Operator | Kind::Field(_) | Kind::Function(Nature::Deterministic) => {
                self.of_call(expr)
            }
            _ => Type::Unknown,
        }
    }

    fn of_call(&mut self, call: &'q Expr) -> Type {
        let types: Vec<Type> = call.args.iter().map(|&arg| self.of(arg)).collect();
        let is = |forms: &[&str]| forms.iter().any(|form| call.form.starts_with(form));
        let hashes_to_text = !matches!(self.query.flavour, Flavour::BigQuery | Flavour::Trino);
        let keeps_text = ["lower(", "upper(", "trim(", "concat(", "replace(", "\0 || "];
        if is(&["\0 ->> "])
            || (is(&["md5("]) && hashes_to_text)
            || (is(&keeps_text) && types.iter().all(|t| *t == Type::Text))
        {
            return Type::Text;
        }
        if is(&["\0 -> ", "\0 #> "]) && !types[0].has_equality() {
            return types[0].clone();
        }
        // A literal's value can decide the type, as the unit does in `date_trunc`.
        let mut recipe = Vec::new();
        for (&arg, of_arg) in call.args.iter().zip(types) {
            let arg = &self.query[self.query.definition(arg)];
            recipe.push(match (&arg.kind, of_arg) {
                (Kind::Literal, _) => like(&arg.form),
                (_, Type::Unknown | Type::Integer(None)) => return Type::Unknown,
                (_, of_arg) => of_arg,
            });
        }
        like(&(&call.form, recipe))
    }
}

fn like(recipe: &impl Hash) -> Type {
    let mut hasher = DefaultHasher::new();
    recipe.hash(&mut hasher);
    Type::Like(hasher.finish())
}
