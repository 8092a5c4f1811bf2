//! The R code around a formula: `m4.1 <- quap(alist(...), data = d)`, or any inner part of that.

use super::constraints::Constraint;
use super::cursor::Cursor;
use super::fault::{Parsed, fault};
use super::lex::{Kind, Lexeme};
use super::statement::Statement;

const FITTERS: [&str; 4] = ["quap", "ulam", "map", "map2stan"];

/// Arguments of those functions that give the data, or say how to fit and what to keep. Any other
/// may change the model, so that passing over it would mislead.
#[rustfmt::skip]
const HARMLESS: [&str; 30] = [
    "data", "start", "init", "method", "hessian", "control", "chains", "cores", "threads", "grain",
    "iter", "warmup", "thin", "seed", "rng_seed", "log_lik", "WAIC", "DIC", "pars", "pars_omit",
    "cmdstan", "rstanout", "force_compile", "cpp_options", "stanc_options", "file", "refresh",
    "messages", "verbose", "debug",
];

pub(super) fn formula<'a>(lexemes: &[Lexeme<'a>]) -> Parsed<'a, Vec<Statement<'a>>> {
    let mut cursor = Cursor::new(lexemes);
    cursor.fitter = (0..lexemes.len()).find_map(|at| cursor.call_at(at).filter(is_fitter));
    let fitter = cursor.open(&FITTERS);
    let list_name = cursor.peek().text;
    let list = cursor.open(&["alist", "list"]);
    if fitter.is_some() && list.is_none() {
        return Err(cursor.expected("the model itself, as `alist(...)`"));
    }
    let mut statements = cursor.statements()?;
    if let Some(open) = list {
        cursor.close(open, "`)`")?;
    }
    // `flist <- alist(...)` may be followed by `quap(flist, ...)`.
    cursor.eat(';');
    let later = if fitter.is_none() && list.is_some() { cursor.open(&FITTERS) } else { None };
    if later.is_some() && !cursor.peek().is(list_name) {
        return Err(cursor.expected("the name that was given to `alist(...)` above"));
    }
    if let Some(open) = fitter.or(later) {
        for constraint in cursor.settings()? {
            constraint.apply(&mut statements)?;
        }
        cursor.close(open, "`)`")?;
    }
    cursor.eat(';');
    let Lexeme { kind, text, .. } = *cursor.peek();
    match kind {
        Kind::End => Ok(statements),
        Kind::Sign(')') => Err(fault!(text, Syntax, "this `)` closes nothing; remove it")),
        _ => Err(fault!(
            text,
            Syntax,
            "this comes after the `)` that ends the model; remove it, or that `)`"
        )),
    }
}

impl<'a> Cursor<'_, 'a> {
    /// Passes `name <- function(` or `function(` for one of `functions`, and returns the bracket.
    fn open(&mut self, functions: &[&str]) -> Option<&'a str> {
        let assigned =
            self.peek().is_name() && matches!(self.ahead(1).kind, Kind::Arrow | Kind::Sign('='));
        let start = if assigned { 2 } else { 0 };
        self.call_at(start).filter(|name| functions.contains(name))?;
        self.advance(start + 1);
        Some(self.advance(1).text)
    }

    /// Passes the data and the settings of the fit, up to the bracket that closes them, and gives
    /// any constraints among them.
    fn settings(&mut self) -> Parsed<'a, Vec<Constraint<'a>>> {
        let mut constraints = Vec::new();
        let mut depth = 0_usize;
        loop {
            let Lexeme { kind, text, .. } = *self.peek();
            match kind {
                Kind::End => return Ok(constraints),
                Kind::Sign(')') if depth == 0 => return Ok(constraints),
                Kind::Sign(')') => depth -= 1,
                Kind::Sign('(') => depth += 1,
                Kind::Sign('~') if depth == 0 => {
                    return Err(fault!(
                        text,
                        Syntax,
                        "this line is outside `alist(...)`; look for an extra `)` before it"
                    ));
                }
                Kind::Name if depth == 0 && text == "constraints" => {
                    constraints.extend(self.constraints()?);
                    continue;
                }
                Kind::Name if depth == 0 && self.ahead(1).kind == Kind::Sign('=') => {
                    check_setting(text, self.ahead(2))?
                }
                _ => {}
            }
            self.advance(1);
        }
    }
}

fn is_fitter(name: &&str) -> bool {
    FITTERS.contains(name)
}

fn check_setting<'a>(name: &'a str, value: &Lexeme) -> Parsed<'a, ()> {
    let advice = match name {
        _ if HARMLESS.contains(&name) => return Ok(()),
        "sample_prior" if value.is("FALSE") || value.is("F") => return Ok(()),
        "sample_prior" => "remove it, and call `sample_prior` on the model",
        _ => "remove it if it does not change the model",
    };
    Err(fault!(name, Syntax, "`{name}` is not supported; {advice}"))
}
