//! Everything that can be wrong with a model before it meets data.
//! An error about one line has that line's name first among its names.

use rustc_hash::{FxHashMap, FxHashSet};

use super::columns::find_among;
use super::size::check_bytes;
use super::{Line, Role, Shape, Spec, Type};
use crate::dist::{Dist, Domain, FAMILIES, Family, flat};
use crate::error::{Error, Result, err};
use crate::expr::{Basis, Expr, Func, Knots, Token};
use crate::limits;

/// The highest degree of a spline. Cubic is usual.
const MAX_DEGREE: usize = 10;

impl Spec {
    /// Checks the model, and returns its lines with each after those it depends on.
    pub(super) fn check(&self) -> Result<Vec<usize>> {
        let bound = self.check_size()?;
        let mut by_name = FxHashMap::default();
        for line in &self.lines {
            if line.name.is_empty() {
                return Err(err!(
                    Model,
                    "a name is empty; every parameter, definition and outcome needs one"
                ));
            }
            // A definition that stands left of `~` has both lines.
            let is_again = line.declared.variate.is_some();
            if !is_again && by_name.insert(&line.name[..], line).is_some() {
                let name = &line.name;
                return Err(err!(Model, "`{name}` is declared twice; give each name one line")
                    .naming([name]));
            }
        }
        if self.outcomes().next().is_none() && !self.is_bare {
            return Err(err!(Model, "the model has no outcome; say how a column is distributed"));
        }
        let has_arrays = self.has_arrays();
        for line in &self.lines {
            self.check_line(line, &by_name, has_arrays).map_err(|error| error.about(&line.name))?;
        }
        self.check_levels()?;
        for line in self.outcomes() {
            self.check_categories(line).map_err(|error| error.about(&line.name))?;
        }
        self.check_matrices()?;
        self.check_series()?;
        if bound > limits::FORMULA_BYTES {
            check_bytes(self.printed_bytes())?;
        }
        let order = self.dependency_order()?;
        self.check_arrays(&order)?;
        Ok(order)
    }

    /// Shapes are left to the expansion of a model that `has_arrays`.
    fn check_line(
        &self,
        line: &Line,
        by_name: &FxHashMap<&str, &Line>,
        has_arrays: bool,
    ) -> Result<()> {
        let name = &line.name;
        for column in line.tokens().filter_map(Token::column).chain(line.group()) {
            let fault = match by_name.get(column) {
                _ if column.trim().is_empty() => "has an empty name",
                Some(other) if !other.is_outcome() => "is also a name in the model; rename one",
                _ => continue,
            };
            return Err(
                err!(Model, "`{name}` uses the column `{column}`, which {fault}").naming([column])
            );
        }
        if let Some((stem, _)) = name.split_once('[').filter(|_| name.ends_with(']'))
            && by_name.get(stem).is_some_and(|line| {
                line.declared.ty.is_some()
                    || line.shape().is_some_and(|shape| *shape != Shape::Scalar)
            })
        {
            return Err(entry_twice(name, stem));
        }
        self.check_remark(line)?;
        if let Some(dist) = line.dist() {
            check_family(name, dist)?;
        }
        let cutpoints =
            line.dist().and_then(|dist| self.cutpoint_vector(dist)).map(|vector| vector.handle);
        for (k, expr) in line.exprs().iter().enumerate() {
            let domain = line.dist().map_or(Domain::Real, |dist| dist.family.arg(k).domain);
            let is_log_density =
                line.dist().is_some_and(|dist| dist.family.arg(k).is_log_density());
            for token in &expr.tokens {
                match token {
                    Token::Name(handle) if k == 1 && cutpoints == Some(*handle) => {}
                    Token::This if is_log_density => {}
                    Token::Name(handle) | Token::Index(handle, _)
                        if has_arrays && self.line(*handle).is_ok() => {}
                    Token::Entry(handle, _)
                        if has_arrays
                            && self
                                .line(*handle)
                                .is_ok_and(|own| own.shape() != Some(&Shape::Vector)) => {}
                    Token::Product(basis, handle) if has_arrays && self.line(*handle).is_ok() => {
                        check_basis(basis)?
                    }
                    Token::Number(x) if x.is_infinite() && domain == Domain::Extended => {}
                    _ => self.check_token(line, token, by_name)?,
                }
            }
            if expr.tokens.len() >= limits::NESTING / 2
                && expr.nesting(&self.scope(line)) > limits::NESTING
            {
                return Err(err!(
                    Limit,
                    "`{name}` is nested more than {} deep; define its parts",
                    limits::NESTING
                ));
            }
        }
        match &line.role {
            Role::Param(_, dist) if dist.family.is_discrete() => Err(err!(
                Model,
                "`{name}` has the discrete prior `{}`, but parameters are continuous; if it is an \
                 outcome, the data need a column of that name",
                dist.family.name()
            )),
            Role::Param(_, dist) if dist.family.has_point_mass() => Err(err!(
                Model,
                "`{name}` has a prior with extra zeros, but parameters are continuous; for a spike \
                 near 0, use a mixture with one narrow component"
            )),
            Role::Param(_, dist) if dist.has_conditions() => Err(err!(
                Model,
                "`{name}` is a parameter, but only an outcome's line can have a condition"
            )),
            Role::Outcome(dist) if dist.family.any(&|family| family.is(&flat::FAMILY)) => {
                Err(err!(
                    Model,
                    "`{name}` has a flat prior but is an outcome; if it is meant as a parameter, use \
                 it, under a name that no column has"
                ))
            }
            Role::Param(_, dist) | Role::Outcome(dist) => check_constants(name, dist),
            Role::Define(_) => Ok(()),
        }
    }

    fn check_token(
        &self,
        line: &Line,
        token: &Token,
        by_name: &FxHashMap<&str, &Line>,
    ) -> Result<()> {
        let name = &line.name;
        let target = token.handle().map(|handle| self.line(handle)).transpose();
        let target =
            target.map_err(|error| error.reworded(|message| format!("in `{name}`: {message}")))?;
        let other = target.map_or("", |line| &line.name);
        let shape = target.and_then(Line::shape);
        let error = match (token, shape) {
            (Token::TooLarge, _) => err!(
                Limit,
                "`{name}` has more than {} terms; define its parts",
                limits::FORMULA_TERMS
            ),
            (Token::Number(x), _) if !x.is_finite() => {
                err!(InvalidValue, "`{name}` uses the number {x}, which is not finite")
            }
            (Token::This, _) => {
                err!(Model, "`{name}` uses the value of a custom density outside that density")
            }
            (Token::Name(_), Some(Shape::Group(column))) => {
                err!(
                    Model,
                    "`{other}` is a vector, but `{name}` uses it with no index; write \
                     `{other}[{column}]`"
                )
            }
            (Token::Name(_), Some(Shape::Vector)) => {
                err!(
                    Model,
                    "`{other}` is a vector, but `{name}` uses it with no index; if that is meant, \
                     give its length, as in `vector[3]: {other} ~ ...`"
                )
            }
            (Token::Index(_, column), None | Some(Shape::Scalar | Shape::Vector)) => {
                err!(
                    Model,
                    "`{name}` uses `{other}[{column}]`, but `{other}` has no groups; declare it \
                     as `{other}[{column}] ~ ...`"
                )
            }
            (Token::Entry(..), None | Some(Shape::Scalar))
            | (Token::Product(..), None | Some(Shape::Scalar | Shape::Group(_))) => {
                err!(Model, "`{name}` uses `{other}` as a numbered vector, which it is not")
            }
            (Token::Entry(_, label), _)
                if by_name.contains_key(&format!("{other}[{label}]")[..]) =>
            {
                entry_twice(&format!("{other}[{label}]"), other)
            }
            (Token::Entry(_, label), Some(Shape::Vector)) if !is_position(label) => {
                err!(
                    Model,
                    "`{name}` uses `{other}[{label}]`, but the entries of `{other}` are numbered \
                     from 1; for labels, declare it as `{other}[column] ~ ...`"
                )
            }
            (Token::Product(basis, _), _) => return check_basis(basis),
            _ => return Ok(()),
        };
        Err(error.naming(target.map(|line| &line.name)))
    }

    /// Refuses a parameter that is named as a column of a matrix in use is.
    fn check_matrices(&self) -> Result<()> {
        let matrices: FxHashSet<&str> =
            self.lines.iter().flat_map(Line::tokens).filter_map(Token::matrix).collect();
        for Line { name, .. } in self.params() {
            if let Some((stem, number)) = name.rsplit_once('.')
                && is_position(number)
                && matrices.iter().any(|matrix| find_among([stem], matrix).is_some())
            {
                let error = err!(
                    Model,
                    "the parameter `{name}` is also a column of the matrix `{stem}`; rename one"
                );
                return Err(error.naming([name]));
            }
        }
        Ok(())
    }

    pub(super) fn check_levels(&self) -> Result<()> {
        if self.levels.is_empty() {
            return Ok(());
        }
        let outcomes = self.outcomes().map(|line| &line.name[..]);
        let sizes = self.lines.iter().flat_map(|line| &line.declared.ty).flat_map(Type::names);
        let used: FxHashSet<&str> = self.labelled_columns().chain(outcomes).chain(sizes).collect();
        let mut columns = FxHashSet::default();
        for (column, labels) in &self.levels {
            let mut seen = FxHashSet::default();
            let fault = match labels.iter().find(|label| !seen.insert(*label)) {
                Some(label) => format!("list `{label}` twice"),
                None if labels.is_empty() => "are empty".to_owned(),
                None if !columns.insert(column) => "are declared twice".to_owned(),
                None if !used.contains(&column[..]) => {
                    "are declared, but no parameter is grouped by it".to_owned()
                }
                None => continue,
            };
            return Err(err!(Model, "the levels of `{column}` {fault}").naming([column]));
        }
        Ok(())
    }
}

fn is_position(label: &str) -> bool {
    !label.starts_with(['0', '+']) && label.parse::<usize>().is_ok()
}

fn entry_twice(entry: &str, vector: &str) -> Error {
    err!(
        Model,
        "`{entry}` has a line of its own, but so has the whole of `{vector}`; keep one or the other"
    )
}

/// The value of a number with any signs before it. The formula `-2` is one number or two tokens.
fn constant(expr: &Expr) -> Option<f64> {
    let [Token::Number(x), signs @ ..] = &expr.tokens[..] else { return None };
    signs.iter().try_fold(*x, |x, token| matches!(token, Token::Call(Func::Neg)).then_some(-x))
}

/// Refuses parts that do not go together, and a list with too few values.
fn check_family(name: &str, dist: &Dist) -> Result<()> {
    dist.family.check_parts().map_err(|error| error.reworded(|why| format!("`{name}`: {why}")))?;
    check_count(name, &*dist.family, dist.args.len())
}

fn check_count(name: &str, family: &dyn Family, count: usize) -> Result<()> {
    if let Some(basic) = FAMILIES.iter().find(|basic| family.is(**basic))
        && count < basic.args.len()
    {
        let title = family.title();
        let lacking = family.arg(count).names[0];
        return Err(err!(Model, "`{name}`: {title} needs its `{lacking}`"));
    }
    family.parts().iter().try_for_each(|part| check_count(name, &*part.family, part.args.len()))
}

fn check_constants(name: &str, dist: &Dist) -> Result<()> {
    let family = &dist.family;
    for (k, arg) in dist.args.iter().enumerate() {
        if let Some(value) = constant(arg)
            && family.arg(k).domain.first_outside(&[value]).is_some()
        {
            return Err(family.bad_arg(k, value, &format!("`{name}`")));
        }
    }
    Ok(())
}

fn check_basis(basis: &Basis) -> Result<()> {
    let Basis::Spline { column, knots, degree } = basis else { return Ok(()) };
    let fault = match knots {
        _ if !(1..=MAX_DEGREE).contains(degree) => {
            format!("has degree {degree}; it must be from 1 to {MAX_DEGREE}")
        }
        Knots::Count(0 | 1) => "needs at least 2 knots, one for each end".to_owned(),
        Knots::At(at)
            if at.len() < 2
                || !at.iter().all(|x| x.is_finite())
                || !at.is_sorted_by(|a, b| a < b) =>
        {
            "needs at least 2 knots, finite and in rising order".to_owned()
        }
        Knots::Count(count) => {
            return limits::check("knots", &[*count], limits::UNGROUPED_PARAMETERS, "use fewer");
        }
        Knots::At(_) => return Ok(()),
    };
    Err(err!(Model, "the spline of `{column}` {fault}").naming([column]))
}
