//! From statements to a checked model.

use super::clash::clash;
use super::cursor::{Name, Subscript};
use super::fault::{Fault, Parsed};
use super::roles::Roles;
use super::scope::{Declared, Scope};
use super::statement::Statement;
use crate::data::Data;
use crate::dist::{Dist, Joint};
use crate::error::{Error, ErrorKind};
use crate::expr::{Expr, Token};
use crate::model::size::check_terms;
use crate::model::{Inputs, Line, Model, ModelBuilder, Role, Spec, Type, expand, is_needed};

pub(super) fn model<'a>(
    statements: &[Statement<'a>],
    data: &Data,
    constants: &[(&str, f64)],
) -> Parsed<'a, Model> {
    let mut scope = Scope::new(statements, data, constants)?;
    let roles = Roles::new(statements, data, |name| scope.find(name).is_some());
    let follows =
        statements.iter().flat_map(|statement| statement.targets().iter().map(move |_| statement));
    for (declared, statement) in scope.declared.iter_mut().zip(follows) {
        let is_plain = matches!(declared.target.subscript, Subscript::None);
        declared.has_few_states = is_plain
            && matches!(statement, Statement::Follows(_, density) if density.has_few_states());
    }
    let mut next = 0;
    for statement in statements {
        if let Statement::Follows(targets, _) = statement {
            targets.iter().try_for_each(|target| scope.check_index(target))?;
            for (declared, shape) in scope.declared[next..].iter_mut().zip(roles.shapes(targets)?) {
                declared.shape = shape.filter(|_| !declared.has_few_states);
                declared.is_outcome = declared.shape.is_none();
            }
        }
        next += statement.targets().len();
    }

    let mut spec = scope.spec(statements)?;
    if data.is_bare()
        && spec.outcomes().all(|line| line.tokens().all(|token| token.handle().is_none()))
    {
        spec.drop_data();
    }
    for line in spec.outcomes().filter(|line| roles.is_used(&line.name)) {
        let Declared { target, has_few_states, .. } = &scope.declared[line.handle.line];
        let may_be_unknown =
            data.find(&line.name).map_or(*has_few_states, |column| column.missing() > 0);
        if !may_be_unknown && !target.name.is_quoted() && line.is_fixed() {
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
    // Shapes are checked here too, while their place in the text is known.
    if is_needed(&model.0, data)
        && (data.rows() > 0 || data.is_bare())
        && let Err(error) = expand(&model.0, Some(data), Inputs::of_rows(data.rows()))
        && matches!(error.kind(), ErrorKind::Shape | ErrorKind::Model | ErrorKind::Limit)
    {
        return Err(scope.locate(error));
    }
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
        let mut spec = Spec::default();
        let mut terms = 0;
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
                    let family = density.family.clone();
                    let this = |k| family.arg(k).is_log_density().then_some(spec.lines.len());
                    let args = density.args.iter().enumerate();
                    let args = args.map(|(k, steps)| self.expr(steps, this(k)));
                    let dist = Dist { args: args.collect::<Parsed<_>>()?, family };
                    let lines = spec.lines.len()..spec.lines.len() + targets.len();
                    let is_one_draw = lines.len() > 1
                        && matches!(
                            dist.joint(),
                            Some(Joint::Normal | Joint::NormalCholesky | Joint::Dirichlet)
                        );
                    for dist in std::iter::repeat_n(dist, targets.len()) {
                        let role = match &self.declared[spec.lines.len()].shape {
                            Some(shape) => Role::Param(shape.clone(), dist),
                            None => Role::Outcome(dist),
                        };
                        self.push(&mut spec, role);
                    }
                    for line in spec.lines[lines.clone()].iter_mut().filter(|_| is_one_draw) {
                        line.declared.together = Some(lines.clone());
                    }
                }
            }
        }
        spec.lines.append(&mut self.constant_lines);
        Ok(spec)
    }

    fn push(&mut self, spec: &mut Spec, role: Role) {
        let Declared { target, handle, .. } = self.declared[spec.lines.len()];
        let name = target.key().into_owned();
        let mut declared = target.declared.as_deref().cloned().unwrap_or_default();
        if declared.variate.is_some() {
            declared.variate = self.find(&name).map(|own| Expr::leaf(Token::Name(own.handle)));
        }
        // A size that the caller gave needs a line. One in the data is read from them.
        for size in declared.ty.iter().flat_map(Type::names) {
            if !self.data.has(size) {
                self.constant(size);
            }
        }
        spec.lines.push(Line { handle, name, role, declared });
    }

    /// An error of the check, at the line that it is about.
    fn locate(&self, error: Error) -> Fault<'a> {
        let at =
            error.names().first().and_then(|name| self.find(name)).map(|line| line.target.name.at);
        Fault { error, at }
    }
}
