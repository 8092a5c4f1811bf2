//! Tells the fitted rows from further ones, by their values.
//!
//! A further row can equal a fitted one by chance, as counts often do. So rows are taken for the
//! fitted ones only if too many agree for that, and each agrees with just one. Where the values
//! cannot tell, the placing has a doubt.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::data::{Column, Data};
use crate::engine::RowHashes;
use crate::error::{Error, err, list};
use crate::random;

/// A run of this many distinct outcomes does not come again by chance.
const TELLING_VALUES: usize = 8;

/// Agreement that is less likely than this is no accident.
const TELLING_CHANCE: f64 = 1e-6;

/// An outcome with this many digits was measured, and is not met twice unless the series repeats.
const TELLING_DIGITS: usize = 10;

pub(super) enum Placing {
    /// The fitted rows that the table's first rows are. The rest follow on.
    Known(Vec<usize>),
    /// The table may be further rows, or may not, for this reason.
    InDoubt(String),
}

const FURTHER: Placing = Placing::Known(Vec::new());

/// The error for a table that is [`Placing::InDoubt`].
pub(super) fn doubt(name: &str, reason: &str) -> Error {
    let error = err!(
        Shape,
        "`{name}` depends on earlier rows, and it is not clear which those are: {reason}; give all \
         the fitted rows in their order and then any further ones, and take the rows you want from \
         the result, or to forecast leave out the outcomes"
    );
    error.naming([name])
}

/// Places `table`, of which a prediction reads the columns `read`. The fitted rows that have all
/// their lags are `complete`. Only `outcomes` can show that rows are the fitted ones.
/// `unsaved` stands for the columns that `fitted` lost when it was saved.
pub(super) fn place(
    table: &Data,
    fitted: &Data,
    unsaved: Option<&RowHashes>,
    read: &[String],
    outcomes: &[&str],
    complete: &[bool],
) -> Placing {
    let shared = |name: &str| {
        let own = table.find(name).filter(|own| own.missing() < own.len())?;
        Some([own, fitted.find(name)?])
    };
    let given: Vec<[&Column; 2]> = outcomes.iter().filter_map(|name| shared(name)).collect();
    let Some(&[outcome, _]) = given.first() else { return FURTHER };
    let mut keys = Keys { table: vec![0; table.rows()], fitted: vec![0; fitted.rows()] };
    given.iter().for_each(|&pair| keys.add(pair));
    let starts_with_outcomes =
        keys.table.starts_with(&keys.fitted) && distinct(&keys.fitted) >= TELLING_VALUES;
    read.iter().filter_map(|name| shared(name)).for_each(|pair| keys.add(pair));

    let all = 0..fitted.rows();
    for rows in [Vec::from_iter(all.clone()), all.filter(|&row| complete[row]).collect()] {
        if !rows.is_empty() && keys.starts_with(rows.iter().copied()) {
            return Placing::Known(rows);
        }
    }
    if starts_with_outcomes {
        let reason = "the table has the fitted outcomes, but other values of their predictors";
        return Placing::InDoubt(reason.to_owned());
    }
    if let Some(run) = keys.run(&outcome.keys()) {
        return Placing::Known(run);
    }
    let values = table.numeric(outcomes[0]).ok();
    let is_measured = |row: usize| values.as_ref().is_some_and(|own| is_long(own.values[row]));
    let matches = Matches::of(&keys);
    let placing = matches.placing(matches.found().any(is_measured));
    if matches.found().next().is_none()
        || matches!(&placing, Placing::Known(rows) if !rows.is_empty())
    {
        return placing;
    }
    // A column that the model does not read, such as a date, may settle it.
    let unread = table.names().iter().filter(|name| !read.contains(name));
    let others: Vec<_> = unread.filter_map(|name| shared(name)).collect();
    let hashed = unsaved.and_then(|fitted| Some((RowHashes::of(&fitted.columns, table)?, fitted)));
    if others.is_empty() && hashed.is_none() {
        let columns = unsaved.map_or(&[][..], |unsaved| &unsaved.columns);
        if columns.iter().all(|name| table.find(name).is_none()) {
            return placing;
        }
        let reason = format!(
            "some rows equal fitted ones, and the saved draws tell them apart only by {} together",
            list(columns)
        );
        return Placing::InDoubt(reason);
    }
    others.into_iter().for_each(|pair| keys.add(pair));
    if let Some((table, fitted)) = hashed {
        random::absorb(&mut keys.table, table.hashes.into_iter().map(u64::from));
        random::absorb(&mut keys.fitted, fitted.hashes.iter().copied().map(u64::from));
    }
    let wider = Matches::of(&keys);
    wider.placing(wider.found().count() == table.rows())
}

fn is_long(value: f64) -> bool {
    let text = format!("{value:e}");
    text.bytes().take_while(|&byte| byte != b'e').filter(u8::is_ascii_digit).count()
        >= TELLING_DIGITS
}

fn distinct(keys: &[u64]) -> usize {
    keys.iter().collect::<FxHashSet<_>>().len()
}

/// A hash of each row, over the columns so far.
struct Keys {
    table: Vec<u64>,
    fitted: Vec<u64>,
}

impl Keys {
    fn add(&mut self, [table, fitted]: [&Column; 2]) {
        random::absorb(&mut self.table, table.keys());
        random::absorb(&mut self.fitted, fitted.keys());
    }

    fn starts_with(&self, rows: impl Iterator<Item = usize>) -> bool {
        rows.enumerate().all(|(row, fitted)| self.table.get(row) == Some(&self.fitted[fitted]))
    }

    /// The one run of fitted rows that the table is, or that it starts with and carries on from.
    fn run(&self, outcomes: &[u64]) -> Option<Vec<usize>> {
        let mut seen = FxHashSet::default();
        let last =
            outcomes.iter().position(|key| seen.insert(key) && seen.len() == TELLING_VALUES)?;
        let end = self.fitted.len();
        let runs =
            (0..end.saturating_sub(last)).map(|first| first..end.min(first + outcomes.len()));
        let mut found = runs.filter(|run| self.starts_with(run.clone()));
        found.next().filter(|_| found.next().is_none()).map(Vec::from_iter)
    }
}

/// The fitted rows that have one key.
#[derive(Clone, Copy)]
struct Alike {
    first: usize,
    last: usize,
    count: usize,
}

struct Matches {
    /// For each row of the table.
    rows: Vec<Option<Alike>>,
    fitted: usize,
    /// The fitted rows that are like another.
    repeated: usize,
}

impl Matches {
    fn of(keys: &Keys) -> Self {
        let mut known: FxHashMap<u64, Alike> = FxHashMap::default();
        for (row, &key) in keys.fitted.iter().enumerate() {
            let alike = known.entry(key).or_insert(Alike { first: row, last: row, count: 0 });
            alike.last = row;
            alike.count += 1;
        }
        Self {
            rows: keys.table.iter().map(|key| known.get(key).copied()).collect(),
            fitted: keys.fitted.len(),
            repeated: known.values().map(|alike| alike.count).filter(|&count| count > 1).sum(),
        }
    }

    /// The rows of the table that equal a fitted one.
    fn found(&self) -> impl Iterator<Item = usize> {
        (0..self.rows.len()).filter(|&row| self.rows[row].is_some())
    }

    /// Whether more rows agree than further rows would by chance. Each does so about as often as a
    /// fitted row equals another (Good, 1953), and `k` of `n` can be chosen in at most
    /// `(e n / k)^k` ways.
    fn is_telling(&self) -> bool {
        let each = (self.repeated + 1) as f64 / (self.fitted + 1) as f64;
        let values: FxHashSet<usize> = self.rows.iter().flatten().map(|own| own.first).collect();
        let agree = values.len() as f64;
        let differ = (self.rows.len() - self.found().count()) as f64;
        let ways = if differ > 0.0 { std::f64::consts::E * (1.0 + differ / agree) } else { 1.0 };
        (ways * each).powf(agree) <= TELLING_CHANCE
    }

    /// `is_exact` says that a match is telling by itself, if no two fitted rows are alike.
    fn placing(&self, is_exact: bool) -> Placing {
        let leading: Vec<Alike> = self.rows.iter().map_while(|&alike| alike).collect();
        let mut uses: FxHashMap<usize, usize> = FxHashMap::default();
        let overused = leading.iter().position(|alike| {
            let count = uses.entry(alike.first).or_default();
            *count += 1;
            *count > alike.count
        });
        if !(is_exact && self.repeated == 0 || self.is_telling()) {
            if leading.len() < self.rows.len() || overused.is_some() {
                return FURTHER;
            }
            let reason = "each row of the table equals a fitted one, as further rows might";
            return Placing::InDoubt(reason.to_owned());
        }
        if let Some(row) = self.found().nth(leading.len()) {
            let new = leading.len() + 1;
            return Placing::InDoubt(format!("row {} was fitted, but row {new} was not", row + 1));
        }
        if let Some(row) = leading.iter().position(|alike| alike.count > 1) {
            let Alike { first, last, .. } = leading[row];
            let [row, first, last] = [row + 1, first + 1, last + 1];
            return Placing::InDoubt(format!(
                "row {row} equals the fitted rows {first} and {last}"
            ));
        }
        if let Some(row) = overused {
            return Placing::InDoubt(format!("row {} gives a fitted row again", row + 1));
        }
        Placing::Known(leading.iter().map(|alike| alike.first).collect())
    }
}
