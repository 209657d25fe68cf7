//! Reads text as a Python literal.

use minijinja::Value;
use minijinja::machinery::ast::{Expr, Stmt, UnaryOpKind};

use crate::template::syntax::Script;
use crate::template::{Source, python};

/// The value, if the text is a number, string, `True`, `False`, `None`, or a collection of those.
pub(crate) fn literal(text: &str) -> Option<Value> {
    let source = Source {
        path: "",
        text: &["{{ ", text, " }}"].concat(),
        first_line: 1,
    };
    let script = Script::template(source).ok()?;
    let value = super::parsed(&script, |body| match body {
        [Stmt::EmitExpr(emit)] => Ok(read(script.code(), &emit.expr)),
        _ => Ok(None),
    });
    value.ok()?
}

fn read(code: &str, expression: &Expr) -> Option<Value> {
    let all = |items: &[Expr]| -> Option<Vec<Value>> {
        items.iter().map(|item| read(code, item)).collect()
    };
    match expression {
        Expr::Const(constant) => {
            let span = constant.span();
            let written = code.get(span.start_offset as usize..span.end_offset as usize)?;
            is_python(written, &constant.value).then(|| constant.value.clone())
        }
        Expr::UnaryOp(it) if matches!(it.op, UnaryOpKind::Neg) => {
            python::negate(&read(code, &it.expr).filter(Value::is_number)?).ok()
        }
        Expr::List(list) => all(&list.items).map(python::list),
        Expr::Tuple(tuple) => all(&tuple.items).map(python::tuple),
        Expr::Map(map) => {
            let entries = all(&map.keys)?.into_iter().zip(all(&map.values)?);
            python::checked_dict(entries).ok()
        }
        _ => None,
    }
}

/// Jinja also reads `true` and `007`, which to Python are not literals.
fn is_python(written: &str, value: &Value) -> bool {
    let is_padded = written.starts_with('0') && written.bytes().all(|it| it.is_ascii_digit());
    !(matches!(written, "true" | "false" | "none") || is_padded && value.is_true())
}
