//! From statements to a checked model.

use super::clash::clash;
use super::cursor::Name;
use super::fault::{Fault, Parsed};
use super::roles::Roles;
use super::scope::{Declared, Scope};
use super::statement::Statement;
use crate::data::Data;
use crate::dist::Dist;
use crate::error::Error;
use crate::expr::Token;
use crate::model::size::check_terms;
use crate::model::{Line, Model, ModelBuilder, Role, Spec};

pub(super) fn model<'a>(
    statements: &[Statement<'a>],
    data: &Data,
    constants: &[(&str, f64)],
) -> Parsed<'a, Model> {
    let mut scope = Scope::new(statements, data, constants)?;
    let roles = Roles::new(statements, data, |name| scope.find(name).is_some());
    let mut next = 0;
    for statement in statements {
        if let Statement::Follows(targets, _) = statement {
            targets.iter().try_for_each(|target| scope.check_index(target))?;
            for (declared, shape) in scope.declared[next..].iter_mut().zip(roles.shapes(targets)?) {
                (declared.is_outcome, declared.shape) = (shape.is_none(), shape);
            }
        }
        next += statement.targets().len();
    }

    let spec = scope.spec(statements)?;
    for line in spec.outcomes().filter(|line| roles.is_used(&line.name)) {
        if line
            .tokens()
            .all(|token| matches!(token, Token::Number(_) | Token::This | Token::Call(_)))
        {
            return Err(clash(&line.name, scope.declared[line.handle.line].target.name.at));
        }
    }
    spec.check_levels().map_err(|error| {
        let at = statements.iter().rev().find_map(|statement| match statement {
            Statement::Levels(column, _) if error.names().first()? == &column.text => {
                Some(column.at)
            }
            _ => None,
        });
        Fault { error, at }
    })?;
    let model = ModelBuilder { spec }.build().map_err(|error| scope.locate(error))?;
    let doubtful = model.0.outcomes_like_priors().into_iter();
    match doubtful.filter(|&line| !scope.declared[line].target.name.is_quoted()).min() {
        None => Ok(model),
        Some(line) => {
            let Name { text, at } = &scope.declared[line].target.name;
            let Fault { error, at } = clash(text, at);
            let way = "or, if this line does model the column, put the name in backticks here";
            Err(Fault { error: error.reworded(|message| format!("{message}, {way}")), at })
        }
    }
}

impl<'a> Scope<'_, 'a> {
    fn spec(&mut self, statements: &[Statement<'a>]) -> Parsed<'a, Spec> {
        let (mut spec, mut terms) = (Spec::default(), 0);
        spec.lines.reserve(self.declared.len());
        for statement in statements {
            // Counted first, as `c(...) ~` copies its right side for every name.
            let steps: usize = statement.expressions().iter().map(Vec::len).sum();
            terms += statement.targets().len().saturating_mul(1 + steps);
            check_terms(terms)?;
            match statement {
                Statement::Levels(column, labels) => {
                    spec.levels.push((column.text.to_string(), labels.clone()))
                }
                Statement::Define(_, steps) => {
                    let value = self.expr(steps, None)?;
                    self.push(&mut spec, Role::Define(value));
                }
                Statement::Follows(targets, density) => {
                    let family = density.dist.family.clone();
                    let this = |k| family.arg(k).is_log_density().then_some(spec.lines.len());
                    let args = density.dist.args.iter().enumerate();
                    let args = args.map(|(k, steps)| self.expr(steps, this(k)));
                    let dist = Dist { args: args.collect::<Parsed<_>>()?, family };
                    for dist in std::iter::repeat_n(dist, targets.len()) {
                        let role = match &self.declared[spec.lines.len()].shape {
                            Some(shape) => Role::Param(shape.clone(), dist),
                            None => Role::Outcome(dist),
                        };
                        self.push(&mut spec, role);
                    }
                }
            }
        }
        spec.lines.append(&mut self.constant_lines);
        Ok(spec)
    }

    fn push(&self, spec: &mut Spec, role: Role) {
        let Declared { target, handle, .. } = self.declared[spec.lines.len()];
        spec.lines.push(Line { handle, name: target.key().into_owned(), role });
    }

    /// An error of the check, at the line that it is about.
    fn locate(&self, error: Error) -> Fault<'a> {
        let at =
            error.names().first().and_then(|name| self.find(name)).map(|line| line.target.name.at);
        Fault { error, at }
    }
}
