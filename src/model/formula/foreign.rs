//! Notation from the book that this language lacks, found so that it can be refused by name.

use super::fault::{Fault, fault};
use super::lex::{Kind, Lexeme};
use crate::error::list;

/// Functions and distributions, and what can be done without them.
const CALLS: [(&[&str], &str); 4] = [
    (
        &["dmvnorm2", "dmvnormNC"],
        "write `multi_normal(mean, Rho, sigma)`, which is non-centred for you",
    ),
    (&["multinomial"], "model the count of each category with `dpois`"),
    (&["wishart", "inv_wishart"], "give the correlations `lkj_corr`, and the sds their own prior"),
    (&["sapply"], "it is R code; for a weighted sum of the columns of `B`, write `B %*% w`"),
];

/// A fault at the first such notation, which names them all.
pub(super) fn find<'a>(lexemes: &[Lexeme<'a>]) -> Option<Fault<'a>> {
    let mut found = (0..lexemes.len()).filter_map(|at| Some((at, lacking(&lexemes[at..])?)));
    let (at, (first, advice)) = found.next()?;
    let mut names = vec![first];
    for (_, (name, _)) in found {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    let verb = if names.len() == 1 { "is" } else { "are" };
    Some(fault!(lexemes[at].text, Syntax, "{} {verb} not supported; {advice}", list(&names)))
}

/// The name of the notation that starts `lexemes`, and the way out.
fn lacking(lexemes: &[Lexeme]) -> Option<(String, &'static str)> {
    let [first, second, ..] = lexemes else { return None };
    let word = first.text;
    match (first.kind, second.kind) {
        (Kind::Name, Kind::Sign('(')) => CALLS
            .iter()
            .find(|known| known.0.contains(&word))
            .map(|known| (word.to_owned(), known.1)),
        (Kind::Name, Kind::Sign('[')) if word == "cov_matrix" => {
            Some((word.to_owned(), "use a `corr_matrix` and a `vector` of standard deviations"))
        }
        _ => None,
    }
}
