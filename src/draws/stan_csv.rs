//! Draws in the layout of CmdStan's output files.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::origin::Transition;
use super::sample::Draws;
use crate::arrange::Arrange;
use crate::data::CsvWriter;
use crate::error::Result;

type Statistic = (&'static str, fn(&Transition) -> f64);

const STATISTICS: [Statistic; 7] = [
    ("lp__", |step| step.log_density),
    ("accept_stat__", |step| step.acceptance),
    ("stepsize__", |step| step.step_size),
    ("treedepth__", |step| step.tree_depth.into()),
    ("n_leapfrog__", |step| step.leapfrog_steps as f64),
    ("divergent__", |step| step.divergent.into()),
    ("energy__", |step| step.energy),
];

/// A name, and its value at each draw.
type Quantity<'a> = (&'a str, &'a [f64]);

/// A quantity under Stan's name for it, such as `a.2`.
struct StanColumn<'a> {
    name: String,
    own_name: &'a str,
    values: &'a [f64],
}

impl Draws {
    /// Writes a file for each chain, as CmdStan does, and returns their paths. For `fit.csv` they
    /// are `fit_1.csv`, `fit_2.csv` and so on. ArviZ's `from_cmdstan` and cmdstanr's
    /// `read_cmdstan_csv` read them, with the [`transitions`](Self::transitions) of NUTS.
    ///
    /// Stan numbers its entries, so `a[elm]` and `a[oak]` are `a.1` and `a.2`, and a note in each
    /// file gives the labels. In a name, whatever is not a letter or digit becomes `_`.
    ///
    /// ```
    /// use rethinking::prelude::*;
    ///
    /// let data = Data::from_columns([("W", [6]), ("N", [9])])?;
    /// let post = nuts(&Model::parse("W ~ dbinom(N, p), p ~ dunif(0, 1)", &data)?, &data, 42)?;
    /// # let folder = tempfile::tempdir()?;
    /// # let folder = folder.path();
    /// let files = post.write_stan_csv(folder.join("globe.csv"))?;
    /// assert_eq!(Data::read_csv(&files[3])?.numbers("energy__")?.len(), 1000);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// A file cannot be written.
    pub fn write_stan_csv(&self, path: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
        let path = path.as_ref();
        let is_csv = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("csv"));
        let stem = if is_csv { path.with_extension("") } else { path.to_owned() };
        let chains = self.chains().unwrap_or(1);
        let length = self.count() / chains;
        let columns = stan_columns(self.quantities());
        let write = |chain: usize| {
            let mut path = stem.clone().into_os_string();
            path.push(format!("_{}.csv", chain + 1));
            let draws = chain * length..(chain + 1) * length;
            CsvWriter::write_to(&path, |out| self.write_chain(out, &columns, chain, draws))?;
            Ok(path.into())
        };
        (0..chains).map(write).collect()
    }

    fn write_chain(
        &self,
        out: &mut CsvWriter<'_>,
        columns: &[StanColumn<'_>],
        chain: usize,
        draws: Range<usize>,
    ) -> io::Result<()> {
        let transitions = self.transitions();
        // Stan's sampler with no trajectories writes only the first two, as zeros.
        let statistics = if transitions.is_empty() { &STATISTICS[..2] } else { &STATISTICS[..] };
        let algorithm = if transitions.is_empty() {
            "fixed_param".to_owned()
        } else {
            // Readers count the trajectories that reached the limit, which is known only if some did.
            let was_reached = self.run().is_some_and(|run| run.stats.saturated > 0);
            let limit = if was_reached { self.tree_depth() } else { self.tree_depth().max(9) + 1 };
            format!("hmc\nengine = nuts\nmax_depth = {limit}")
        };
        // Readers ask for these keys. The version is that of the layout.
        let mut notes = format!(
            "stan_version_major = 2\nstan_version_minor = 36\nstan_version_patch = 0\n\
             model = rethinking_model\nmethod = sample\nnum_samples = {}\nnum_warmup = 0\n\
             save_warmup = 0\nthin = 1\nalgorithm = {algorithm}\nid = {}",
            draws.len(),
            chain + 1
        );
        for column in columns.iter().filter(|column| column.name != column.own_name) {
            notes += &format!("\n{} is {}", column.name, inert(column.own_name));
        }
        for warning in self.warnings() {
            notes += &format!("\n{}", inert(&warning));
        }
        for note in notes.lines() {
            out.plain(&format!("# {note}"))?;
            out.end_row()?;
        }
        statistics.iter().try_for_each(|(name, _)| out.plain(name))?;
        columns.iter().try_for_each(|column| out.plain(&column.name))?;
        out.end_row()?;
        for draw in draws {
            for (_, statistic) in statistics {
                out.number(transitions.get(draw).map_or(0.0, statistic))?;
            }
            columns.iter().try_for_each(|column| out.number(column.values[draw]))?;
            out.end_row()?;
        }
        Ok(())
    }
}

/// `text` with nothing that would end a note, set a key, or start a cell in a spreadsheet.
fn inert(text: &str) -> String {
    text.replace(|c: char| c.is_control() || "=,;\"".contains(c), " ")
}

fn stan_columns<'a>(quantities: impl Iterator<Item = Quantity<'a>>) -> Vec<StanColumn<'a>> {
    let split = |name: &'a str| name.strip_suffix(']').and_then(|rest| rest.split_once('['));
    let mut arrays: Vec<(&str, Vec<Quantity<'_>>)> = Vec::new();
    let mut positions = FxHashMap::default();
    for (name, values) in quantities {
        let array = split(name).map_or(name, |(array, _)| array);
        let position = *positions.entry((array, array == name)).or_insert(arrays.len());
        if position == arrays.len() {
            arrays.push((array, Vec::new()));
        }
        arrays[position].1.push((name, values));
    }
    let mut taken = FxHashSet::default();
    let mut columns = Vec::new();
    for (array, entries) in arrays {
        let stem = unused_identifier(array, &mut taken);
        let labels: Vec<&str> =
            entries.iter().filter_map(|(name, _)| Some(split(name)?.1)).collect();
        let subscripts = if labels.is_empty() { vec![Vec::new()] } else { subscripts(&labels) };
        let mut entries: Vec<_> = subscripts.into_iter().zip(entries).collect();
        // Stan's first subscript moves fastest.
        entries.arrange_by(|(a, _), (b, _)| a.iter().rev().cmp(b.iter().rev()));
        for (subscripts, (own_name, values)) in entries {
            let name = subscripts.iter().fold(stem.clone(), |name, k| format!("{name}.{k}"));
            columns.push(StanColumn { name, own_name, values });
        }
    }
    columns
}

/// The subscripts, from 1, of each label. Labels such as `oak,2` have several if they fill a grid.
fn subscripts(labels: &[&str]) -> Vec<Vec<usize>> {
    let rank = labels[0].split(',').count();
    let mut axes = vec![FxHashMap::default(); rank];
    let mut grid = Vec::new();
    for label in labels.iter().filter(|label| label.split(',').count() == rank) {
        let mut subscripts = Vec::new();
        for (axis, part) in axes.iter_mut().zip(label.split(',')) {
            let next = axis.len() + 1;
            subscripts.push(*axis.entry(part).or_insert(next));
        }
        grid.push(subscripts);
    }
    let cells = axes.iter().map(|axis| axis.len()).fold(1, usize::saturating_mul);
    if grid.len() == labels.len() && cells == labels.len() {
        return grid;
    }
    (1..=labels.len()).map(|k| vec![k]).collect()
}

/// `name` as Stan could have it: starting with a letter, and not ending in `__` as statistics do.
fn unused_identifier(name: &str, taken: &mut FxHashSet<String>) -> String {
    let mut plain = name.replace(|c: char| !c.is_alphanumeric(), "_").trim_matches('_').to_owned();
    if !plain.starts_with(char::is_alphabetic) {
        plain.insert(0, 'x');
    }
    let mut identifier = plain.clone();
    for count in 2.. {
        if taken.insert(identifier.clone()) {
            break;
        }
        identifier = format!("{plain}_{count}");
    }
    identifier
}
