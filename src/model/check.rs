//! Everything that can be wrong with a model before it meets data.
//! An error about one line has that line's name first among its names.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Line, Role, Shape, Spec};
use crate::dist::{Dist, Domain, custom, flat};
use crate::error::{Result, err, list};
use crate::expr::{Basis, Knots, Token};
use crate::limits;

/// The highest degree of a spline. Cubic is usual.
const MAX_DEGREE: usize = 10;

impl Spec {
    /// Checks the model, and returns its lines with each after those it depends on.
    pub(super) fn check(&self) -> Result<Vec<usize>> {
        let terms = self.lines.iter().map(|line| 1 + line.tokens().count()).sum();
        limits::check(
            "terms in the model",
            &[terms],
            limits::FORMULA_TERMS,
            "use a matrix term for many predictors",
        )?;
        let mut by_name = FxHashMap::default();
        for line in &self.lines {
            if line.name.is_empty() {
                return Err(err!(
                    Model,
                    "a name is empty; every parameter, definition and outcome needs one"
                ));
            }
            if by_name.insert(&line.name[..], line).is_some() {
                let name = &line.name;
                return Err(err!(Model, "`{name}` is declared twice; give each name one line")
                    .naming([name]));
            }
        }
        if self.outcomes().next().is_none() {
            return Err(err!(Model, "the model has no outcome; say how a column is distributed"));
        }
        for line in &self.lines {
            self.check_line(line, &by_name).map_err(|error| error.about(&line.name))?;
        }
        self.check_levels()?;
        let uses: Vec<Vec<usize>> = self.lines.iter().map(|line| uses(line, &by_name)).collect();
        let order = self.sorted(&uses)?;
        self.check_reach(&order, &uses)?;
        Ok(order)
    }

    fn check_line(&self, line: &Line, by_name: &FxHashMap<&str, &Line>) -> Result<()> {
        let name = &line.name;
        let cutpoints =
            line.dist().and_then(|dist| self.cutpoint_vector(dist)).map(|vector| vector.handle);
        for (k, expr) in line.exprs().iter().enumerate() {
            let domain = line.dist().map_or(Domain::Real, |dist| dist.family.arg(k).domain);
            for token in &expr.tokens {
                match token {
                    Token::Name(handle) if k == 1 && cutpoints == Some(*handle) => {}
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
                "`{name}` has the discrete prior `{}`, but parameters are continuous; if it is an outcome, the data need a column of that name",
                dist.family.name()
            )),
            Role::Outcome(dist) if dist.family.is(&flat::FAMILY) => Err(err!(
                Model,
                "`{name}` has a flat prior but is an outcome; if it is meant as a parameter, use it, under a name that no column has"
            )),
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
        let (other, shape) = (target.map_or("", |line| &line.name), target.and_then(Line::shape));
        let error = match (token, shape) {
            (Token::TooLarge, _) => err!(Limit, "`{name}` has more than {} terms; define its parts", limits::FORMULA_TERMS),
            (Token::Number(x), _) if !x.is_finite() => err!(InvalidValue, "`{name}` uses the number {x}, which is not finite"),
            (Token::This, _) if line.dist().is_none_or(|dist| !dist.family.is(&custom::FAMILY)) => {
                err!(Model, "`{name}` uses the value of a custom density outside that density")
            }
            (Token::Column(column), _) if by_name.get(&**column).is_some_and(|line| !line.is_outcome()) => {
                err!(Model, "`{name}` uses the column `{column}`, which is also a name in the model; rename one").naming([column])
            }
            (Token::Name(_), Some(Shape::Group(column))) => {
                err!(Model, "`{other}` is a vector, but `{name}` uses it with no index; write `{other}[{column}]`")
            }
            (Token::Name(_), Some(Shape::Vector)) => err!(Model, "`{other}` is a vector, but `{name}` uses it with no index"),
            (Token::Index(_, column), None | Some(Shape::Scalar | Shape::Vector)) => {
                err!(Model, "`{name}` uses `{other}[{column}]`, but `{other}` has no groups; declare it as `{other}[{column}] ~ ...`")
            }
            (Token::Entry(..), None | Some(Shape::Scalar)) | (Token::Product(..), None | Some(Shape::Scalar | Shape::Group(_))) => {
                err!(Model, "`{name}` uses `{other}` as a numbered vector, which it is not")
            }
            (Token::Product(basis, _), _) => return check_basis(basis),
            _ => return Ok(()),
        };
        Err(error.naming(target.map(|line| &line.name)))
    }

    pub(super) fn check_levels(&self) -> Result<()> {
        let mut columns = FxHashSet::default();
        for (column, labels) in &self.levels {
            let mut seen = FxHashSet::default();
            let used = |line: &Line| {
                line.shape() == Some(&Shape::Group(column.clone()))
                    || (line.is_outcome() && line.name == *column)
            };
            let fault = match labels.iter().find(|label| !seen.insert(*label)) {
                Some(label) => format!("list `{label}` twice"),
                None if labels.is_empty() => "are empty".to_owned(),
                None if !columns.insert(column) => "are declared twice".to_owned(),
                None if !self.lines.iter().any(used) => {
                    "are declared, but no parameter is grouped by it".to_owned()
                }
                None => continue,
            };
            return Err(err!(Model, "the levels of `{column}` {fault}").naming([column]));
        }
        Ok(())
    }

    /// Each (line, outcome) where the line is the outcome's own or a definition behind it, and uses
    /// its column. That is data and no cycle, as in `W ~ dbinom(W + L, p)`.
    fn own_columns(&self, uses: &[Vec<usize>]) -> FxHashSet<(usize, usize)> {
        let named: FxHashSet<usize> = uses.iter().flatten().copied().collect();
        let mut own = FxHashSet::default();
        for outcome in
            self.outcomes().map(|line| line.handle.line).filter(|line| named.contains(line))
        {
            let (mut waiting, mut seen) = (vec![outcome], FxHashSet::default());
            while let Some(line) = waiting.pop() {
                own.extend(uses[line].contains(&outcome).then_some((line, outcome)));
                waiting.extend(
                    uses[line]
                        .iter()
                        .filter(|&&used| self.lines[used].dist().is_none() && seen.insert(used)),
                );
            }
        }
        own
    }

    /// Kahn's algorithm, which also finds cycles and the length of the longest chain.
    fn sorted(&self, uses: &[Vec<usize>]) -> Result<Vec<usize>> {
        let mut users = vec![Vec::new(); uses.len()];
        let mut waiting = vec![0; uses.len()];
        let own = self.own_columns(uses);
        for (line, used) in uses.iter().enumerate() {
            for &other in used.iter().filter(|&&other| !own.contains(&(line, other))) {
                users[other].push(line);
                waiting[line] += 1;
            }
        }
        let mut order: Vec<usize> = (0..uses.len()).filter(|&line| waiting[line] == 0).collect();
        let (mut depth, mut next) = (vec![1; uses.len()], 0);
        while let Some(&line) = order.get(next) {
            next += 1;
            limits::check(
                "lines that depend on each other in turn",
                &[depth[line]],
                limits::NESTING,
                "join some",
            )?;
            for &user in &users[line] {
                depth[user] = depth[user].max(depth[line] + 1);
                waiting[user] -= 1;
                order.extend((waiting[user] == 0).then_some(user));
            }
        }
        let Some(mut line) = waiting.iter().position(|&count| count > 0) else { return Ok(order) };
        let (mut path, mut seen) = (Vec::new(), FxHashSet::default());
        while seen.insert(line) {
            path.push(line);
            line = uses[line]
                .iter()
                .copied()
                .find(|&other| waiting[other] > 0 && !own.contains(&(line, other)))
                .unwrap_or(line);
        }
        let names: Vec<_> = path
            .iter()
            .skip_while(|&&other| other != line)
            .map(|&at| &self.lines[at].name)
            .collect();
        Err(err!(Model, "the model is circular: working out {} needs itself", list(&names))
            .naming(names))
    }

    /// Each outcome must reach a parameter, and each parameter be reached from an outcome.
    fn check_reach(&self, order: &[usize], uses: &[Vec<usize>]) -> Result<()> {
        let mut estimated = vec![false; uses.len()];
        for &line in order {
            let through = |&other: &usize| estimated[other] && !self.lines[other].is_outcome();
            estimated[line] = self.lines[line].shape().is_some() || uses[line].iter().any(through);
        }
        if let Some(Line { name, .. }) = self.outcomes().find(|line| !estimated[line.handle.line]) {
            let error = err!(
                Model,
                "`{name}` is an outcome whose distribution has no parameter; if that line is a prior, either a column is also named `{name}`, so rename one, or nothing uses it"
            );
            return Err(error.naming([name]));
        }
        let mut used: Vec<bool> = self.lines.iter().map(Line::is_outcome).collect();
        for &line in order.iter().rev() {
            if used[line] {
                uses[line].iter().for_each(|&other| used[other] = true);
            }
        }
        match self.params().find(|line| !used[line.handle.line]) {
            Some(Line { name, .. }) => Err(err!(
                Model,
                "the parameter `{name}` is unused: no outcome depends on it; use it or remove it"
            )
            .naming([name])),
            None => Ok(()),
        }
    }
}

/// The lines that `line` names.
fn uses(line: &Line, by_name: &FxHashMap<&str, &Line>) -> Vec<usize> {
    let named = |token: &Token| match token {
        Token::Column(column) => by_name.get(&**column).map(|outcome| outcome.handle),
        _ => token.handle(),
    };
    line.tokens().filter_map(named).map(|handle| handle.line).collect()
}

fn check_constants(name: &str, dist: &Dist) -> Result<()> {
    let family = dist.family;
    if dist.args.len() < family.args.len() {
        return Err(err!(
            Model,
            "`{name}`: `{}` needs its `{}`",
            family.name(),
            family.arg(dist.args.len()).names[0]
        ));
    }
    for (k, arg) in dist.args.iter().enumerate() {
        if let Some(&Token::Number(value)) = arg.as_leaf()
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
