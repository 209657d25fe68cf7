//! A project's own materialization: what it gives back, and its calls of the built-in ones.

use minijinja::State;
use serde_json::Value as Json;

use super::node::Context;
use super::relation::RelationValue;
use super::{python, statements};
use crate::diagnostic::Result;
use crate::manifest::Materialization;
use crate::template::{self, Arguments, Fault, Value};
use crate::warehouse::Relation;

/// The materializations that the engine has, which templates call as macros.
pub(super) const NATIVE_MATERIALIZATIONS: [(&str, Materialization); 8] = [
    ("view", Materialization::View),
    ("table", Materialization::Table),
    ("incremental", Materialization::Incremental),
    ("materialized_view", Materialization::MaterializedView),
    ("external", Materialization::External),
    ("test", Materialization::Test),
    ("seed", Materialization::Seed),
    ("snapshot", Materialization::Snapshot),
];

const VERDICT: [&str; 3] = ["failures", "should_warn", "should_error"];

/// Runs a built-in materialization on a query.
pub(crate) type NativeMaterializer =
    Box<dyn Fn(Materialization<'static>, String) -> Result<Main> + Send>;

/// What the statement named `main` gave.
pub(crate) struct Main {
    pub(crate) message: String,
    pub(crate) rows_affected: Option<u64>,
    /// A test's one row: `failures`, `should_warn` and `should_error`.
    pub(crate) verdict: Option<[Json; 3]>,
}

/// What a materialization left behind.
pub(crate) struct Materialized {
    /// `None` if it did not return `{'relations': […]}`.
    pub(crate) relations: Option<Vec<Relation>>,
    pub(crate) main: Option<Main>,
}

impl Materialized {
    pub(super) fn new(context: &Context, returned: &Value) -> Self {
        let main = statements::stored(context, "main");
        Self {
            relations: relations(returned),
            main: main.as_ref().and_then(Main::from_result),
        }
    }
}

fn relations(returned: &Value) -> Option<Vec<Relation>> {
    let listed = returned.get_attr("relations").ok()?;
    let relation = |value| template::downcast::<RelationValue>(&value)?.relation().ok();
    (!listed.is_undefined()).then_some(())?;
    listed.try_iter().ok()?.map(relation).collect()
}

impl Main {
    fn from_result(result: &Value) -> Option<Self> {
        let response = result.get_attr("response").ok()?;
        let rows_affected = response.get_attr("rows_affected").ok();
        Some(Self {
            message: template::to_str(&response),
            rows_affected: rows_affected.and_then(|rows| template::to_str(&rows).parse().ok()),
            verdict: verdict(&result.get_attr("table").ok()?),
        })
    }

    fn store(self, context: &Context) -> Result<Value, Fault> {
        let row = |cells: [Json; 3]| cells.iter().map(template::from_json).collect();
        let table = self
            .verdict
            .map(|cells| python::table_of(&VERDICT, vec![row(cells)]));
        let response = statements::response(self.message, self.rows_affected);
        statements::store(context, "main", response, table)
    }
}

fn verdict(table: &Value) -> Option<[Json; 3]> {
    (table.len() == Some(1)).then_some(())?;
    let row = table.get_item_by_index(0).ok()?;
    let cell = |name: &str| {
        let named = [name.to_owned(), name.to_uppercase()].into_iter();
        let mut cells = named.filter_map(|name| row.get_attr(&name).ok());
        let cell = cells.find(|cell| !cell.is_undefined())?;
        Some(template::to_json(&cell).unwrap_or_else(|_| template::to_str(&cell).into()))
    };
    let [failures, should_warn, should_error] = VERDICT.map(cell);
    Some([failures?, should_warn?, should_error?])
}

/// The macro that stands for one of `NATIVE_MATERIALIZATIONS`.
pub(super) fn native(name: &'static str, materialization: Materialization<'static>) -> Value {
    template::function(name, move |state: &mut State, _: Arguments| {
        let context = Context::of(state)?;
        let slot = context.execution().map(|execution| &execution.materializer);
        // It is out of its slot while it runs, so a macro that it calls cannot start it again.
        let Some((slot, materializer)) = slot.and_then(|it| Some((it, it.lock().take()?))) else {
            return Err(template::fault(format!(
                "the built-in materialization '{name}' can be called only by a materialization"
            )));
        };
        // A materialization may have put another query into the context.
        let sql = context.lookup("sql").unwrap_or_default();
        let main = materializer(materialization, sql.as_str().unwrap_or_default().to_owned());
        *slot.lock() = Some(materializer);
        main.map_err(template::raise)?.store(&context)?;
        let node = &context.node;
        let built = node
            .has_relation()
            .then(|| RelationValue::new(&context.environment, &node.relation));
        let relations = template::list(built.map(Value::from));
        Ok(template::dict([("relations".into(), relations)]))
    })
}
