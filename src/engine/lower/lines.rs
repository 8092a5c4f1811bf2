//! Lowers whole `~` lines.

use rustc_hash::FxHashMap;

use super::check::Check;
use super::lowering::Lowering;
use super::statement::{Distribution, Statement};
use super::store::Store;
use super::table::source_of;
use crate::data::one_for_each_group;
use crate::dist::{Censoring, Remark};
use crate::engine::schema::{Derived, Source};
use crate::error::{Error, Result, err};
use crate::graph::{Sym, View};
use crate::model::{Line, Origin};

impl<'g, 'a> Lowering<'g, 'a> {
    /// Lowers every line, so that each statistic is met, and gives the distributions in order.
    pub(in crate::engine) fn distributions(&mut self) -> Result<Vec<Distribution<'g, 'a>>> {
        let mut distributions = Vec::new();
        for line in self.schema.spec().in_order() {
            let Some(dist) = line.dist() else {
                if !self.is_awaited_remark(line) {
                    self.value(line)?;
                }
                continue;
            };
            let args = self.args(line)?;
            let ends = dist.family.support(self.graph.constant(0.0), &args);
            let defined =
                self.schema.is_further_prior(line).then(|| self.variate(line)).transpose()?;
            distributions.push(Distribution { line, family: &dist.family, args, ends, defined });
        }
        Ok(distributions)
    }

    /// The statement of a parameter's or an outcome's line, with its data checked.
    pub(crate) fn statement(&mut self, line: &'a Line) -> Result<Statement<'g, 'a>> {
        let family = &line.dist().expect("only a `~` line is a statement").family;
        let variate = self.variate(line)?;
        let args = self.args(line)?;
        let upper = self.remark(Remark::Upper, line)?;
        let censoring = self.remark(Remark::Censored, line)?.map(|code| Censoring { code, upper });
        let weight = self.remark(Remark::Weights, line)?.unwrap_or(variate.constant(1.0));
        let rows = self.table.rows();
        let remarks = censoring.map(|own| own.code).into_iter().chain(upper).chain([weight]);
        let counted = self.counted_rows(line, &Vec::from_iter(remarks.chain(args.clone())))?;
        let mut statement = Statement {
            line,
            family,
            variate,
            args,
            rows,
            censoring,
            weight,
            is_own: variate.constant(1.0),
            counted,
            share: None,
        };
        self.place(&mut statement)?;
        // A prediction learns a lagged condition only as it goes along the rows.
        let is_carried = !self.over_time.is_whole && self.schema.spec().has_history();
        if !(is_carried && statement.cases().iter().any(|case| case.test.has_param())) {
            Check::of(&statement, self.schema, &self.sources).data(&mut self.store)?;
        }
        Ok(statement)
    }

    /// Refuses to draw an outcome whose own value decides which of its lines holds.
    pub(super) fn check_conditions(&self, line: &Line, args: &[Sym<'g>]) -> Result<()> {
        let (Some(dist), Some(&any)) = (line.dist(), args.first()) else { return Ok(()) };
        let read =
            dist.family.cases(any, args).into_iter().flat_map(|case| Store::read_by(case.test));
        let mut sources = read.filter_map(|(_, at)| source_of(&self.sources, at));
        if !sources.any(|source| source.column() == line.name) {
            return Ok(());
        }
        let name = &line.name;
        let error = err!(
            Model,
            "the conditions of `{name}` depend on `{name}` itself, so it cannot be drawn; write one \
             distribution, such as `hurdle(p, ...)`, or use `censored({name})`"
        );
        Err(error.naming([name]))
    }

    /// The value of a remark on `outcome`, if it has one.
    pub(super) fn remark(&mut self, remark: Remark, outcome: &Line) -> Result<Option<Sym<'g>>> {
        if !outcome.is_outcome() {
            return Ok(None);
        }
        let Some(line) = self.schema.spec().remark(remark, &outcome.name) else { return Ok(None) };
        let value = self.value(line)?;
        if value.has_param() {
            let name = &line.name;
            let error = err!(Model, "`{name}` depends on a parameter, but must be of data alone");
            return Err(error.naming([name]));
        }
        Ok(Some(value))
    }

    /// Whether `line` is a remark on an outcome that the data lack, as before prior simulation.
    fn is_awaited_remark(&self, line: &Line) -> bool {
        let (Some((_, outcome)), Some(data)) = (line.remark(), self.table.data) else {
            return false;
        };
        data.find(outcome).is_none()
    }

    /// Why the statement's density is not finite at `point`, if it is not.
    pub(in crate::engine) fn fault(
        &self,
        statement: &Statement<'g, 'a>,
        point: &[f64],
    ) -> Option<Error> {
        let fault = Check::of(statement, self.schema, &self.sources)
            .density_at(point, &self.store)
            .err()?;
        self.unsolved(point).or(Some(fault))
    }

    /// Puts a statement on the rows that it counts.
    fn place(&mut self, statement: &mut Statement<'g, 'a>) -> Result<()> {
        let line = statement.line;
        match &line.declared.origin {
            Origin::Imputed(column) => {
                let gaps = self.schema.inputs().gaps[column].iter().map(|&row| row as u32);
                self.take_rows(statement, &gaps.collect::<Vec<_>>());
            }
            _ if self.schema.is_by_row(line) => {}
            _ if !line.is_outcome() => self.over_entries(statement)?,
            Origin::Beside(len) => {
                let mut read = statement.args.iter().flat_map(|&arg| Store::read_by(arg));
                if let Some(source) = read.find_map(|(_, at)| source_of(&self.sources, at)) {
                    let name = &line.name;
                    let column = source.column();
                    let rows = statement.rows;
                    let error = err!(Shape, "`{name}` has {len} values, but `{column}` has {rows}");
                    return Err(error.naming([name, column]));
                }
                statement.rows = *len;
            }
            Origin::Keyed(key) => {
                self.row_of_each(&key[..].into(), &statement.args)?;
                statement.is_own = self.column(Source::Derived(Derived::First(key[..].into())))?;
            }
            Origin::Joint { density, .. } => {
                if statement.censoring.is_some() || !statement.weight.is(1.0) {
                    let name = &line.name;
                    let error = err!(
                        Model,
                        "`{name}` is one draw, so its rows take no censoring or weights"
                    );
                    return Err(error.naming([name]));
                }
                let decorrelated = self.decorrelated(line, statement.rows)?;
                statement.share = Some(decorrelated.map_or_else(|| self.expr(line, density), Ok)?);
            }
            _ if self.skips_gaps(&line.name) => {
                statement.is_own = self.gaps(&line.name)?.missing.not();
            }
            _ => {}
        }
        Ok(())
    }

    fn take_rows(&mut self, prior: &mut Statement<'g, 'a>, rows: &[u32]) {
        let mut taken = FxHashMap::default();
        let own = [&mut prior.variate, &mut prior.counted];
        for node in prior.args.iter_mut().chain(own) {
            *node = node.substitute(|leaf| {
                let is_column = matches!(leaf.view(), View::Column(_));
                is_column.then(|| *taken.entry(leaf).or_insert_with(|| self.store.take(leaf, rows)))
            });
        }
        prior.rows = rows.len();
    }

    /// Moves a prior from the data's rows to one row for each entry.
    fn over_entries(&mut self, prior: &mut Statement<'g, 'a>) -> Result<()> {
        let entries = self.schema.span(prior.line).len();
        let index = prior.variate.args().next();
        let nodes = prior.args.iter().chain([&prior.variate, &prior.counted]);
        let mut moved: Vec<(Sym<'g>, Sym<'g>)> = Vec::new();
        for (column, at) in nodes.flat_map(|&node| Store::read_by(node)) {
            let is_own = self.arrays.is_of_grid(column);
            if is_own || moved.iter().any(|&(done, _)| done == column) {
                continue;
            }
            let values = if index == Some(column) {
                (0..entries).map(|k| k as f64).collect()
            } else if let Some(values) = self.over_time.by_entry.get(&at) {
                values.clone()
            } else {
                self.by_group(prior, at)?
            };
            moved.push((column, self.store.add_values(values)));
        }
        let new = |leaf| moved.iter().find(|(from, _)| *from == leaf).map(|&(_, to)| to);
        for node in prior.args.iter_mut().chain([&mut prior.variate, &mut prior.counted]) {
            *node = node.substitute(new);
        }
        prior.rows = entries;
        Ok(())
    }

    /// The one value of the graph's `column` in each group of `prior`.
    fn by_group(&mut self, prior: &Statement<'g, 'a>, column: usize) -> Result<Vec<f64>> {
        let name = &prior.line.name[..];
        let used = source_of(&self.sources, column).map_or("", Source::column);
        let (Some(index), Some(groups)) = (prior.variate.args().next(), prior.line.group()) else {
            let error = err!(
                Model,
                "the prior of `{name}` uses the column `{used}`, but `{name}` has no rows or \
                 groups; use a summary such as `mean({used})`"
            );
            return Err(error.naming([name, used]));
        };
        let labels = &self.schema.labels[groups].all;
        let fault = |group: usize| {
            let error = err!(
                Model,
                "the prior of `{name}` uses the column `{used}`, which does not have one value in \
                 the group `{}`",
                labels[group]
            );
            error.naming([name, used])
        };
        let codes = self.store.codes(index, prior.rows);
        one_for_each_group(&self.store.columns[column], &codes, labels.len())
            .map_err(|row| fault(codes[row] as usize))?
            .into_iter()
            .enumerate()
            .map(|(group, value)| value.ok_or_else(|| fault(group)))
            .collect()
    }
}
