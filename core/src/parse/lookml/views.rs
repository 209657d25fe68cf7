//! Views as Looker sees them, after refinements and `extends`.

use foldhash::HashMap;

use super::syntax::Pair;

/// The parameters that add up under `extends` and refinements. The others are replaced.
const ADDITIVE: [&str; 2] = ["filters", "extends"];

/// `pairs` are the top of every file, in the order of the files' paths.
pub(super) fn resolve(pairs: Vec<Pair>) -> Vec<Pair> {
    let views = pairs.into_iter().filter(|it| it.key == "view");
    let (refinements, mut views): (Vec<_>, Vec<_>) = views.partition(|it| it.text.starts_with('+'));
    let mut by_name = HashMap::default();
    for (position, view) in views.iter().enumerate() {
        by_name.entry(view.text.clone()).or_insert(position);
    }
    for refinement in &refinements {
        if let Some(&position) = by_name.get(&refinement.text[1..]) {
            lay_over(&mut views[position], refinement);
        }
    }
    let mut is_started = vec![false; views.len()];
    for position in 0..views.len() {
        extend(position, &mut views, &by_name, &mut is_started);
    }
    views.retain(|view| view.text_of("extension") != Some("required"));
    views
}

/// Of several bases, the last one wins. `is_started` ends a circle.
#[recursive::recursive]
fn extend(
    position: usize,
    views: &mut [Pair],
    by_name: &HashMap<String, usize>,
    is_started: &mut [bool],
) {
    let view = &views[position];
    let was_started = std::mem::replace(&mut is_started[position], true);
    let Some(bases) = view.get("extends").filter(|_| !was_started) else {
        return;
    };
    let bases = Vec::from_iter(bases.inner.iter().filter_map(|it| by_name.get(&it.key)));
    let own = view.clone();
    let mut whole = Pair {
        inner: Vec::new(),
        ..view.clone()
    };
    for &base in bases {
        extend(base, views, by_name, is_started);
        lay_over(&mut whole, &views[base]);
    }
    whole.inner.retain(|it| it.key != "extension");
    lay_over(&mut whole, &own);
    views[position] = whole;
}

fn lay_over(under: &mut Pair, over: &Pair) {
    for pair in &over.inner {
        match pair.key.as_str() {
            "derived_table" => under.inner.retain(|it| it.key != "sql_table_name"),
            "sql_table_name" => under.inner.retain(|it| it.key != "derived_table"),
            _ => {}
        }
        let is_named = super::fields::is_field(pair);
        let is_same = |it: &&mut Pair| it.key == pair.key && (!is_named || it.text == pair.text);
        match under.inner.iter_mut().find(is_same) {
            None => under.inner.push(pair.clone()),
            Some(known) if ADDITIVE.contains(&pair.key.as_str()) => {
                let is_replaced =
                    |it: &Pair| it.key != "field" && pair.inner.iter().any(|new| new.key == it.key);
                known.inner.retain(|it| !is_replaced(it));
                known.inner.extend_from_slice(&pair.inner);
            }
            Some(known) if is_named || pair.key == "derived_table" => lay_over(known, pair),
            Some(known) => known.clone_from(pair),
        }
    }
}
