//! One `~` line on the graph, over its own table: the data's rows, a vector's entries, or one row.

use crate::dist::{ArgRole, Domain, Family};
use crate::engine::lower::{Lowering, Store};
use crate::engine::schema::Source;
use crate::error::{Error, Result, err};
use crate::expr::number;
use crate::graph::{DrawTape, Op, Points, Sym, View};
use crate::model::{Line, Shape};

/// Curvature goes as one over a scale's square. Past this it underflows, and the data seem to say
/// nothing.
const WIDEST_SCALE: f64 = 1e150;

pub(crate) struct Statement<'g, 'a> {
    pub(crate) line: &'a Line,
    pub(crate) family: &'static Family,
    pub(crate) variate: Sym<'g>,
    /// The variate on the user's scale, which differs if it is non-centred.
    pub(crate) natural: Sym<'g>,
    pub(crate) args: Vec<Sym<'g>>,
    pub(crate) rows: usize,
}

impl<'g> Statement<'g, '_> {
    pub(crate) fn log_density(&self) -> Sym<'g> {
        self.family.guarded(self.variate, &self.args)
    }
}

impl<'g, 'a> Lowering<'g, 'a> {
    /// The statement of a parameter's or an outcome's line, with its data checked.
    pub(crate) fn statement(&mut self, line: &'a Line) -> Result<Statement<'g, 'a>> {
        let family = line.dist().expect("only a `~` line is a statement").family;
        let (variate, args) = (self.variate(line)?, self.args(line)?);
        let rows = self.data.map_or(0, |data| data.rows());
        let mut statement =
            Statement { line, family, variate, natural: self.natural(line, variate)?, args, rows };
        if !line.is_outcome() {
            self.over_entries(&mut statement)?;
        }
        if statement.natural != statement.variate {
            for (effect, standard) in [(ArgRole::Location, 0.0), (ArgRole::Scale, 1.0)] {
                family
                    .position_of(effect)
                    .into_iter()
                    .for_each(|k| statement.args[k] = variate.constant(standard));
            }
        }
        self.check_data(&statement)?;
        Ok(statement)
    }

    /// Moves a prior from the data's rows to one row for each entry.
    fn over_entries(&mut self, prior: &mut Statement<'g, 'a>) -> Result<()> {
        let (name, entries) = (&prior.line.name, self.schema.span(prior.line).len());
        let index = prior.variate.args().next();
        let mut moved = Vec::new();
        for (column, at) in
            prior.args.iter().chain([&prior.variate]).flat_map(|&node| Store::read_by(node))
        {
            let values = match (index, prior.line.shape()) {
                _ if moved.iter().any(|&(done, _)| done == column) => continue,
                (Some(index), _) if index == column => (0..entries).map(|k| k as f64).collect(),
                (Some(index), Some(Shape::Group(groups))) => {
                    let codes = self.store.codes(index, prior.rows);
                    by_group(&self.store.columns[at], &codes, entries).map_err(|fault| {
                        let used = self.source_of(at).map_or("", Source::column);
                        let label = &self.schema.labels[groups].all[fault];
                        err!(Model, "the prior of `{name}` uses the column `{used}`, which does not have one value in the group `{label}`").naming([name, used])
                    })?
                }
                _ => {
                    let used = self.source_of(at).map_or("", Source::column);
                    let error = err!(
                        Model,
                        "the prior of `{name}` uses the column `{used}`, but `{name}` has no rows or groups; use a summary such as `mean({used})`"
                    );
                    return Err(error.naming([name, used]));
                }
            };
            moved.push((column, self.store.add_values(values)));
        }
        for node in prior.args.iter_mut().chain([&mut prior.variate, &mut prior.natural]) {
            *node = node
                .substitute(|leaf| moved.iter().find(|(from, _)| *from == leaf).map(|&(_, to)| to));
        }
        prior.rows = entries;
        Ok(())
    }

    fn source_of(&self, column: usize) -> Option<&Source> {
        self.sources
            .iter()
            .find(|(source, first)| (*first..first + source.width()).contains(&column))
            .map(|(source, _)| source)
    }

    /// Checks whatever of a statement depends on data alone.
    fn check_data(&mut self, statement: &Statement<'g, 'a>) -> Result<()> {
        let &Statement { line, family, variate, ref args, rows, .. } = statement;
        for (k, &arg) in args.iter().enumerate().filter(|(_, arg)| !arg.has_param()) {
            if let Some((row, value)) = self.first_outside(arg, family.arg(k).domain, rows) {
                return Err(self.at_row(statement, row, |place| family.bad_arg(k, value, place)));
            }
        }
        if !line.is_outcome() {
            return Ok(());
        }
        self.check_scale(statement)?;
        let name = &line.name;
        let refuse = |row: usize, value: f64, what: String| {
            let (value, family) = (number(value), family.name());
            Err(err!(
                InvalidValue,
                "column `{name}`, row {}: {value} is {what}, so `{family}` cannot give it",
                row + 1
            )
            .naming([name])
            .at_index(row))
        };
        if let Some((row, value)) = self.first_outside(variate, family.domain, rows) {
            return refuse(row, value, format!("not {}", family.domain.description()));
        }
        let [lo, hi] = family.support(variate, args);
        for (edge, excess, side) in [(lo, variate - lo, "below"), (hi, hi - variate, "above")] {
            if !edge.has_param()
                && excess.range().lo < 0.0
                && let Some(row) =
                    self.store.values(excess, rows).iter().position(|&excess| excess < 0.0)
            {
                let edge = number(self.store.values(edge, rows)[row]);
                return refuse(
                    row,
                    self.store.values(variate, rows)[row],
                    format!("{side} {edge}"),
                );
            }
        }
        Ok(())
    }

    /// Refuses an outcome's scale, or a known factor of it, that is too wide to work with.
    fn check_scale(&mut self, statement: &Statement<'g, 'a>) -> Result<()> {
        let Some(k) = statement.family.position_of(ArgRole::Scale) else { return Ok(()) };
        let scale = statement.args[k];
        let factors = match scale.view() {
            View::Op(Op::Mul, [a, b, _]) if scale.has_param() => [a, b],
            _ => [scale; 2],
        };
        let known = |factor: &Sym<'g>| !factor.has_param() && factor.range().hi > WIDEST_SCALE;
        let Some(factor) = factors.into_iter().find(known) else { return Ok(()) };
        let values = self.store.values(factor, statement.rows);
        let Some(row) = values.iter().position(|&value| value > WIDEST_SCALE) else {
            return Ok(());
        };
        Err(self.at_row(statement, row, |place| {
            let (value, widest) = (number(values[row]), number(WIDEST_SCALE));
            err!(InvalidValue, "{place}: a scale of {value} is above {widest}; rescale the outcome")
        }))
    }

    fn first_outside(
        &mut self,
        node: Sym<'g>,
        domain: Domain,
        rows: usize,
    ) -> Option<(usize, f64)> {
        let ends = [node.range().lo, node.range().hi];
        match node.view() {
            View::Const(value) => domain.first_outside(&[value]).map(|_| (0, value)),
            View::Column(_)
                if domain.first_outside(&ends).is_none()
                    && (domain != Domain::Count || self.store.is_integer(node)) =>
            {
                None
            }
            _ => {
                let values = self.store.values(node, rows);
                domain.first_outside(&values).map(|row| (row, values[row]))
            }
        }
    }

    /// The error that `describe` makes of the place: an outcome's row with its data, or a parameter.
    fn at_row(
        &self,
        statement: &Statement<'g, 'a>,
        row: usize,
        describe: impl FnOnce(&str) -> Error,
    ) -> Error {
        let name = &statement.line.name;
        if !statement.line.is_outcome() {
            let name = &self.schema.names.all[self.schema.span(statement.line).start + row];
            return describe(&format!("the prior of `{name}`")).naming([name]);
        }
        let mut read: Vec<usize> =
            statement.args.iter().flat_map(|&arg| Store::read_by(arg)).map(|(_, at)| at).collect();
        read.sort_unstable();
        read.dedup();
        let cell = |&at: &usize| match self.source_of(at)? {
            Source::Numbers(column) => {
                Some(format!("`{column}` is {}", number(self.store.columns[at][row])))
            }
            _ => None,
        };
        let cells: Vec<String> = read.iter().filter_map(cell).take(6).collect();
        let cells =
            if cells.is_empty() { String::new() } else { format!(", where {}", cells.join(", ")) };
        describe(&format!("`{name}`, row {}{cells}", row + 1)).naming([name]).at_index(row)
    }

    /// Why the statement's density is not finite at `point`, if it is not.
    pub(in crate::engine) fn fault(
        &self,
        statement: &Statement<'g, 'a>,
        point: &[f64],
    ) -> Option<Error> {
        let roots = [&statement.args[..], &[statement.variate, statement.log_density()]].concat();
        let (tape, points) = (DrawTape::compile(self.graph, &roots), Points::one(point));
        let (mut scratch, mut values) = (tape.scratch(), vec![0.0; roots.len()]);
        let (family, hoisted) = (statement.family, tape.hoist(points));
        (0..statement.rows).find_map(|row| {
            tape.run(&mut scratch, points, &hoisted, (&self.store.columns, row), &[], &mut values);
            let [ref args @ .., variate, density] = values[..] else { return None };
            let outside = |&k: &usize| family.arg(k).domain.first_outside(&args[k..=k]).is_some();
            (!density.is_finite()).then(|| {
                self.at_row(statement, row, |place| match (0..args.len()).find(outside) {
                    Some(k) => family.bad_arg(k, args[k], place),
                    None => {
                        let args: Vec<String> = args.iter().map(|&arg| number(arg)).collect();
                        err!(
                            InvalidValue,
                            "{place}: the log density of {} under `{}({})` is {}",
                            number(variate),
                            family.name(),
                            args.join(", "),
                            number(density)
                        )
                    }
                })
            })
        })
    }
}

/// The one value of a column in each group, or a group that has none or several.
fn by_group(values: &[f64], codes: &[u32], groups: usize) -> Result<Vec<f64>, usize> {
    let mut found = vec![None; groups];
    for (&value, &code) in values.iter().zip(codes) {
        if *found[code as usize].get_or_insert(value) != value {
            return Err(code as usize);
        }
    }
    found.into_iter().enumerate().map(|(group, value)| value.ok_or(group)).collect()
}
