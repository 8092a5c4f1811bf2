//! Which source file names which, read from the text of `src/`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// A module's path from the crate's root, which is empty.
pub(super) type Module = Vec<String>;

/// A name that a file brings in or spells out.
struct Mention {
    path: Vec<String>,
    /// What the file calls it.
    name: String,
    /// Whether the file only passes it on.
    is_reexport: bool,
}

pub(super) struct Sources(BTreeMap<Module, Vec<Mention>>);

impl Sources {
    /// Every file under `root` but those of tests.
    pub(super) fn read(root: &Path) -> Self {
        let mut files = Vec::new();
        collect(root, &Vec::new(), &mut files);
        Self::of(files)
    }

    pub(super) fn of(files: impl IntoIterator<Item = (Module, String)>) -> Self {
        Self(files.into_iter().map(|(module, text)| (module, mentions(&tokens(&text)))).collect())
    }

    /// Each file with a file that defines something it uses. Passing a name on is no use of it.
    pub(super) fn imports(&self) -> BTreeSet<(Module, Module)> {
        let mut imports = BTreeSet::new();
        for (module, mentions) in &self.0 {
            for mention in mentions.iter().filter(|mention| !mention.is_reexport) {
                if let Some(home) = self.home(module, &mention.path).filter(|home| home != module) {
                    imports.insert((module.clone(), home));
                }
            }
        }
        imports
    }

    /// The file that defines what `path` names in `module`, unless it is another crate's.
    fn home(&self, module: &Module, path: &[String]) -> Option<Module> {
        let mut at = module.clone();
        for (index, segment) in path.iter().enumerate() {
            let child = [&at[..], std::slice::from_ref(segment)].concat();
            match segment.as_str() {
                "crate" => at.clear(),
                "super" => _ = at.pop(),
                "self" => {}
                _ if self.0.contains_key(&child) => at = child,
                _ if index == 0 => return None,
                _ => {
                    let passed_on = self.0[&at].iter().find(|other| other.name == *segment);
                    return passed_on.and_then(|other| self.home(&at, &other.path)).or(Some(at));
                }
            }
        }
        Some(at)
    }
}

fn collect(folder: &Path, module: &Module, files: &mut Vec<(Module, String)>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let stem = path.file_stem().unwrap().to_str().unwrap();
        let own = match stem {
            "tests" | "testing" | "layers" => continue,
            "mod" | "lib" => module.clone(),
            _ => [&module[..], &[stem.to_owned()]].concat(),
        };
        if path.is_dir() {
            collect(&path, &own, files);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push((own, fs::read_to_string(&path).unwrap()));
        }
    }
}

/// The words and marks of a file, up to its tests and without its comments.
fn tokens(text: &str) -> Vec<String> {
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let mut tokens: Vec<String> = Vec::new();
    for line in code.lines() {
        let mut in_word = false;
        for c in line.split("//").next().unwrap().replace("::", "§").chars() {
            let is_letter = c.is_alphanumeric() || c == '_';
            match tokens.last_mut() {
                Some(word) if is_letter && in_word => word.push(c),
                _ if c == '§' => tokens.push("::".to_owned()),
                _ if !c.is_whitespace() => tokens.push(c.to_string()),
                _ => {}
            }
            in_word = is_letter;
        }
    }
    tokens
}

fn mentions(tokens: &[String]) -> Vec<Mention> {
    let mut mentions = Vec::new();
    let mut at = 0;
    while at + 1 < tokens.len() {
        let before = if at == 0 { "" } else { &tokens[at - 1] };
        let is_use = tokens[at] == "use" && tokens.get(at + 2).is_some_and(|next| next == "::");
        if is_use {
            // The bracket is that of `pub(crate)`.
            let is_reexport = before == "pub" || before == ")";
            at += 1;
            read_tree(tokens, &mut at, Vec::new(), &mut |path, name| {
                // A function may share its name with its file, so only types are looked for.
                let is_type = name.starts_with(char::is_uppercase);
                let is_used = is_type && tokens.iter().filter(|token| **token == name).count() > 1;
                mentions.push(Mention { is_reexport: is_reexport && !is_used, path, name });
            });
        } else if tokens[at + 1] == "::" && before != "in" {
            read_tree(tokens, &mut at, Vec::new(), &mut |path, _| {
                mentions.push(Mention { path, name: String::new(), is_reexport: false });
            });
        } else if tokens[at + 1] == "::" {
            // `pub(in crate::engine)` imports nothing.
            at += tokens[at..].iter().position(|token| token == ")").unwrap_or(1).max(1);
        } else {
            at += 1;
        }
    }
    mentions
}

/// Reads `a::{b, c::d as e}` and gives `found` each path, with the name that it gets.
fn read_tree(
    tokens: &[String],
    at: &mut usize,
    mut path: Vec<String>,
    found: &mut dyn FnMut(Vec<String>, String),
) {
    let token = |at: usize| tokens.get(at).map_or("", String::as_str);
    while token(*at) != "{" {
        path.push(token(*at).to_owned());
        *at += 1;
        if token(*at) != "::" {
            if token(*at) == "as" {
                *at += 2;
            }
            return found(path, token(*at - 1).to_owned());
        }
        *at += 1;
    }
    *at += 1;
    while !matches!(token(*at), "}" | "") {
        read_tree(tokens, at, path.clone(), found);
        *at += usize::from(token(*at) == ",");
    }
    *at += 1;
}
