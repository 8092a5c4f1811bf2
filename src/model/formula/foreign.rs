//! Notation from the book that this language lacks, found so that it can be refused by name.

use super::fault::{Fault, fault};
use super::lex::{Kind, Lexeme};
use crate::error::list;

const CORRELATED: &str =
    "give each varying effect its own prior, as in `a[g] ~ dnorm(a_bar, sigma)`";

/// Functions and distributions, and what can be done without them.
const CALLS: [(&[&str], &str); 5] = [
    (
        &[
            "multi_normal",
            "multi_normal_cholesky",
            "dmvnorm",
            "dmvnorm2",
            "dmvnormNC",
            "lkj_corr",
            "lkj_corr_cholesky",
            "dlkjcorr",
            "compose_noncentered",
            "Chol_to_Corr",
        ],
        CORRELATED,
    ),
    (&["cov_GPL1", "cov_GPL2"], "a spline, `bs(x, knots = 15) %*% w`, also fits a smooth curve"),
    (&["dirichlet", "ddirichlet"], "give each level its own effect, as in `b[level]`"),
    (&["multinomial"], "model the count of each category with `dpois`"),
    (&["merge_missing"], "drop the rows with missing values"),
];

const TYPES: [&str; 10] = [
    "vector",
    "row_vector",
    "matrix",
    "real",
    "int",
    "simplex",
    "ordered",
    "corr_matrix",
    "cov_matrix",
    "cholesky_factor_corr",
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
    let [first, second, rest @ ..] = lexemes else { return None };
    let word = first.text;
    let declares = |rest: &[Lexeme]| {
        let close = rest.iter().take(8).position(|lexeme| lexeme.kind == Kind::Sign(']'));
        close.and_then(|at| rest.get(at + 1)).is_some_and(|next| next.kind == Kind::Sign(':'))
    };
    let untyped = "leave the type out, as sizes come from the data";
    match (first.kind, second.kind) {
        (Kind::Name, Kind::Sign('(')) => CALLS
            .iter()
            .find(|known| known.0.contains(&word))
            .map(|known| (word.to_owned(), known.1)),
        (Kind::Name, Kind::Sign('>')) if ["transpars", "gq", "save"].contains(&word) => {
            Some((format!("{word}>"), "write a plain definition, which `link` can work out"))
        }
        (Kind::Name, Kind::Sign(':')) if TYPES.contains(&word) => {
            Some((format!("{word}:"), untyped))
        }
        (Kind::Name, Kind::Sign('[')) if TYPES.contains(&word) && declares(rest) => {
            Some((format!("{word}[N]:"), untyped))
        }
        (Kind::Sign('<'), Kind::Arrow) => Some(("<<-".to_owned(), "write `<-`")),
        _ => None,
    }
}
