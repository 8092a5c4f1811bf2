//! Holds the source to its layers: imports point one way, and nothing imports itself in a circle.

mod imports;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::Path;

use imports::{Module, Sources};

/// The top-level modules. Each may import from its own layer and from those before it.
const LAYERS: &[&[&str]] = &[
    &["arrange", "error", "warning", "limits", "file", "random", "threads", "numeric"],
    &["data", "summary", "pareto"],
    &["graph"],
    &["expr"],
    &["dist"],
    &["model"],
    &["engine"],
    &["optimize"],
    &["draws"],
    &["infer"],
    &["predict", "compare"],
    &["plot", "save"],
];

fn sources() -> Sources {
    Sources::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"))
}

fn file_name(module: &[String]) -> String {
    module.join("/")
}

fn upward_imports(sources: &Sources) -> Vec<String> {
    let layer = |module: &Module| {
        let top = module.first()?;
        let found = LAYERS.iter().position(|layer| layer.contains(&top.as_str()));
        Some(found.unwrap_or_else(|| panic!("`{top}` is in none of the `LAYERS`")))
    };
    let imports = sources.imports().into_iter();
    imports
        .filter(|(from, to)| layer(from).zip(layer(to)).is_some_and(|(from, to)| from < to))
        .map(|(from, to)| format!("{} imports {}", file_name(&from), file_name(&to)))
        .collect()
}

/// The imports among the files and folders of each folder: for each of them, those that it imports,
/// with one import that shows it. A folder's own `mod.rs` is one of its files.
type Siblings = BTreeMap<String, BTreeMap<String, String>>;

fn siblings(sources: &Sources) -> Siblings {
    let mut siblings = Siblings::new();
    for (from, to) in sources.imports() {
        let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
        let member = |module: &Module| match module.get(..=shared) {
            Some(path) => file_name(path),
            None => file_name(module) + "/mod.rs",
        };
        let example = format!("{} -> {}", file_name(&from), file_name(&to));
        siblings.entry(member(&from)).or_default().entry(member(&to)).or_insert(example);
    }
    siblings
}

/// The imports of the shortest cycle through `start`, in alphabetical order.
fn cycle_through(start: &str, siblings: &Siblings) -> Option<String> {
    let mut seen = BTreeSet::new();
    let mut queue = VecDeque::from([(start, Vec::new())]);
    while let Some((member, way)) = queue.pop_front() {
        for (next, example) in siblings.get(member).into_iter().flatten() {
            let mut way = [&way[..], &[example.as_str()]].concat();
            if next == start {
                way.sort_unstable();
                return Some(way.join(", "));
            }
            if seen.insert(next) {
                queue.push_back((next, way));
            }
        }
    }
    None
}

fn cycles(sources: &Sources) -> BTreeSet<String> {
    let siblings = siblings(sources);
    siblings.keys().filter_map(|start| cycle_through(start, &siblings)).collect()
}

#[test]
fn imports_point_down_the_layers() {
    let upward = upward_imports(&sources());
    assert!(upward.is_empty(), "\n{}", upward.join("\n"));
}

#[test]
fn no_files_or_folders_import_each_other_in_a_circle() {
    let cycles = Vec::from_iter(cycles(&sources()));
    assert!(cycles.is_empty(), "\n{}", cycles.join("\n"));
}

#[test]
fn the_checks_see_through_reexports_and_paths_in_code() {
    let files = [
        ("", "pub use model::Model;"),
        ("data", "pub(crate) use a::{A as Alias, B}; pub use b::C;"),
        ("data/a", "use super::C; pub(in crate::model) struct A; // use crate::graph::G;"),
        ("data/b", "fn f() { super::Alias::new(); crate::Model::new() }"),
        ("graph", "use std::{fmt, io}; pub use n::N; pub struct G(N);"),
        ("graph/n", "use super::G;"),
        ("model", "use crate::graph::G;"),
    ];
    let module = |path: &str| path.split_terminator('/').map(str::to_owned).collect();
    let sources = Sources::of(files.map(|(path, text)| (module(path), text.to_owned())));
    assert_eq!(upward_imports(&sources), ["data/b imports model"]);
    assert_eq!(
        Vec::from_iter(cycles(&sources)),
        ["data/a -> data/b, data/b -> data/a", "graph -> graph/n, graph/n -> graph"]
    );
}
