//! `constraints = list(b = "lower=0")` among the settings of `ulam`, which cuts priors.

use super::cursor::{Cursor, Name};
use super::fault::{Parsed, fault};
use super::lex::Kind;
use super::statement::Statement;
use super::step::Step;

pub(super) struct Constraint<'a> {
    name: Name<'a>,
    bounds: [f64; 2],
}

impl<'a> Cursor<'_, 'a> {
    /// Reads the setting, from its name on.
    pub(super) fn constraints(&mut self) -> Parsed<'a, Vec<Constraint<'a>>> {
        self.advance(2);
        if self.call_at(0) != Some("list") {
            return Err(self.expected("bounds such as `list(b = \"lower=0\")`"));
        }
        self.list(|cursor| {
            let name = cursor.name("a parameter")?;
            let bounds = cursor.eat('=') && cursor.peek().kind == Kind::Text;
            match bounds.then(|| read_bounds(&cursor.peek().content())).flatten() {
                Some(bounds) => {
                    cursor.advance(1);
                    Ok(Constraint { name, bounds })
                }
                None => Err(cursor.expected("bounds such as `= \"lower=0,upper=1\"`")),
            }
        })
    }
}

fn read_bounds(text: &str) -> Option<[f64; 2]> {
    let mut bounds = [f64::NEG_INFINITY, f64::INFINITY];
    for part in text.split(',').filter(|part| !part.trim().is_empty()) {
        let (side, value) = part.split_once('=')?;
        let side = ["lower", "upper"].iter().position(|known| *known == side.trim())?;
        bounds[side] = value.trim().parse().ok()?;
    }
    Some(bounds).filter(|[lower, upper]| lower < upper)
}

/// The position of the `~` line of `name`.
fn prior_of(statements: &[Statement<'_>], name: &str) -> Option<usize> {
    statements.iter().position(|statement| {
        matches!(statement, Statement::Follows(..))
            && statement.targets().iter().any(|own| own.name.text == name)
    })
}

impl<'a> Constraint<'a> {
    /// Gives the parameter a line of its own, with its prior truncated.
    pub(super) fn apply(self, statements: &mut Vec<Statement<'a>>) -> Parsed<'a, ()> {
        let Name { text: name, at } = &self.name;
        let Some(place) = prior_of(statements, name) else {
            return Err(
                fault!(*at, UnknownName, "`{name}` has a constraint, but no prior").naming(name)
            );
        };
        let is_parameter = |step: &Step<'_>| match step {
            Step::Reference(used) => prior_of(statements, &used.name.text).is_some(),
            _ => false,
        };
        if statements[place].expressions().iter().flatten().any(is_parameter) {
            let fault = fault!(
                *at,
                Model,
                "the constraint on `{name}` cuts off a share of its prior that is estimated; write \
                 `T[lower, upper]` after the prior, which allows for that"
            );
            return Err(fault.naming(name));
        }
        let Statement::Follows(targets, density) = &mut statements[place] else { return Ok(()) };
        let (own, others) = targets.drain(..).partition(|target| target.name.text == *name);
        *targets = others;
        let [lower, upper] = self.bounds.map(|bound| vec![Step::Number(bound)]);
        let cut = Statement::Follows(own, density.clone().truncated(lower, upper));
        if targets.is_empty() {
            statements[place] = cut;
        } else {
            statements.insert(place + 1, cut);
        }
        Ok(())
    }
}
