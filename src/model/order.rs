//! Which lines of a model depend on which: their order, cycles, and lines that lead nowhere.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Line, Spec};
use crate::dist::Dist;
use crate::error::{Error, Result, err, list};
use crate::expr::{Expr, Token};
use crate::limits;

impl Spec {
    /// The lines, each after those it depends on.
    pub(super) fn dependency_order(&self) -> Result<Vec<usize>> {
        let (order, uses) = self.ordered(limits::NESTING)?;
        if !self.is_bare {
            self.check_reach(&order, &uses)?;
        }
        Ok(order)
    }

    /// The same for an expansion, in which a factorisation is a chain of lines.
    pub(super) fn expanded_order(&self) -> Result<Vec<usize>> {
        Ok(self.ordered(4 * limits::NESTING)?.0)
    }

    /// The lines in order, in chains of at most `longest`, and the lines that each uses.
    fn ordered(&self, longest: usize) -> Result<(Vec<usize>, Vec<Vec<usize>>)> {
        let mut uses = self.uses();
        let mut order = sorted(&uses, longest)?;
        if order.len() < uses.len() {
            self.drop_own_columns(&mut uses, &unplaced(&order, self.lines.len()));
            order = sorted(&uses, longest)?;
        }
        if order.len() < uses.len() {
            return Err(self.cycle(&uses, &unplaced(&order, uses.len())));
        }
        Ok((order, uses))
    }

    /// For each line, the lines that it names and the outcomes whose columns it reads.
    fn uses(&self) -> Vec<Vec<usize>> {
        let outcomes: FxHashMap<&str, usize> =
            self.outcomes().map(|line| (&line.name[..], line.handle.line)).collect();
        let mut in_matrix: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        for line in self.outcomes() {
            if let Some((matrix, number)) = line.name.rsplit_once('.')
                && number.parse::<usize>().is_ok()
            {
                in_matrix.entry(matrix).or_default().push(line.handle.line);
            }
        }
        let used_by = |line: &Line| {
            let mut used: Vec<usize> =
                line.tokens().filter_map(Token::handle).map(|handle| handle.line).collect();
            for token in line.exprs().iter().flat_map(Expr::unlagged_tokens) {
                used.extend(token.column().and_then(|column| outcomes.get(column)));
                used.extend(
                    token.matrix().and_then(|name| in_matrix.get(name)).into_iter().flatten(),
                );
            }
            used
        };
        self.lines.iter().map(used_by).collect()
    }

    /// Forgets each use of an outcome by its own line or a definition behind it. That is data and no
    /// cycle, as in `W ~ dbinom(W + L, p)`. Only lines that are `stuck` can have such a use.
    fn drop_own_columns(&self, uses: &mut [Vec<usize>], stuck: &[bool]) {
        let is_definition = |line: &usize| stuck[*line] && self.lines[*line].dist().is_none();
        let behind: Vec<Vec<usize>> =
            uses.iter().map(|used| used.iter().copied().filter(is_definition).collect()).collect();
        let mut users = vec![Vec::new(); uses.len()];
        for (line, used) in uses.iter().enumerate() {
            used.iter().for_each(|&other| users[other].push(line));
        }
        let mut own = FxHashSet::default();
        let mut reached_from = vec![None; uses.len()];
        for outcome in self.outcomes().map(|line| line.handle.line) {
            let mut waiting = if users[outcome].is_empty() { Vec::new() } else { vec![outcome] };
            while let Some(line) = waiting.pop() {
                if reached_from[line].replace(outcome) != Some(outcome) {
                    waiting.extend(&behind[line]);
                }
            }
            let inside = users[outcome].iter().filter(|&&user| reached_from[user] == Some(outcome));
            own.extend(inside.map(|&user| (user, outcome)));
        }
        for (line, used) in uses.iter_mut().enumerate() {
            used.retain(|&other| !own.contains(&(line, other)));
        }
    }

    /// Every stuck line uses another, so following them comes round to a cycle.
    fn cycle(&self, uses: &[Vec<usize>], stuck: &[bool]) -> Error {
        let mut line = stuck.iter().position(|&stuck| stuck).unwrap_or_default();
        let mut path = Vec::new();
        let mut seen = FxHashSet::default();
        while seen.insert(line) {
            path.push(line);
            line = uses[line].iter().copied().find(|&other| stuck[other]).unwrap_or(line);
        }
        let cycle = path.iter().skip_while(|&&other| other != line);
        let names: Vec<_> = cycle.map(|&at| &self.lines[at].name).collect();
        let error = err!(
            Model,
            "the model is circular: working out {} needs itself; a cycle must pass through `lag` \
             or `ode`",
            list(&names)
        );
        error.naming(names)
    }

    /// Another outcome that `line` depends on.
    fn outcome_behind(&self, line: usize, order: &[usize], uses: &[Vec<usize>]) -> Option<&Line> {
        let mut behind = vec![None; uses.len()];
        for &at in order {
            let through = |&other: &usize| {
                Some(&self.lines[other]).filter(|line| line.is_outcome()).or(behind[other])
            };
            behind[at] = uses[at].iter().find_map(through);
        }
        behind[line]
    }

    /// Each outcome must reach a parameter, and each parameter be reached from an outcome.
    fn check_reach(&self, order: &[usize], uses: &[Vec<usize>]) -> Result<()> {
        let mut needs = uses.to_vec();
        let mut informs = vec![Vec::new(); uses.len()];
        for (at, line) in self.lines.iter().enumerate() {
            let in_cycle = line.tokens().filter(|token| matches!(token, Token::Named(_)));
            needs[at].extend(in_cycle.filter_map(|token| Some(self.referent(token)?.handle.line)));
            for &other in &needs[at] {
                // A discrete outcome may be summed out, and its parameters then bear on its users.
                let used = &self.lines[other];
                if !used.is_outcome() || used.dist().is_some_and(Dist::has_few_states) {
                    informs[other].push(at);
                }
            }
        }
        let estimated = reached(self.params(), &informs);
        // An outcome that others use may have gaps to fill.
        let is_idle = |line: &&Line| {
            let at = line.handle.line;
            !estimated[at]
                && line.chain_states().is_none()
                && !uses.iter().any(|used| used.contains(&at))
        };
        if let Some(Line { name, handle, .. }) = self.outcomes().find(is_idle) {
            if let Some(Line { name: other, .. }) = self.outcome_behind(handle.line, order, uses) {
                let error = err!(
                    Model,
                    "`{other}` is an outcome, which leaves `{name}` with no parameter; if \
                     `{other}` is meant as one, the data have a column of that name, so rename \
                     one"
                );
                return Err(error.naming([other, name]));
            }
            let error = err!(
                Model,
                "`{name}` is an outcome whose distribution has no parameter; if that line is a \
                 prior, either a column is also named `{name}`, so rename one, or nothing uses it"
            );
            return Err(error.naming([name]));
        }
        // What is drawn together with another, or is reported, need not reach an outcome.
        let is_wanted = |line: &Line| {
            line.is_outcome() || line.declared.together.is_some() || line.declared.prefix.is_some()
        };
        let used = reached(self.lines.iter().filter(|line| is_wanted(line)), &needs);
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

/// Kahn's algorithm. It leaves out the lines in a cycle, and those that depend on one.
fn sorted(uses: &[Vec<usize>], longest: usize) -> Result<Vec<usize>> {
    let mut users = vec![Vec::new(); uses.len()];
    let mut waiting: Vec<usize> = uses.iter().map(Vec::len).collect();
    for (line, used) in uses.iter().enumerate() {
        used.iter().for_each(|&other| users[other].push(line));
    }
    let mut order: Vec<usize> = (0..uses.len()).filter(|&line| waiting[line] == 0).collect();
    let mut depth = vec![1; uses.len()];
    let mut next = 0;
    while let Some(&line) = order.get(next) {
        next += 1;
        let what = "lines that depend on each other in turn";
        limits::check(what, &[depth[line]], longest, "join some")?;
        for &user in &users[line] {
            depth[user] = depth[user].max(depth[line] + 1);
            waiting[user] -= 1;
            if waiting[user] == 0 {
                order.push(user);
            }
        }
    }
    Ok(order)
}

/// Which lines can be reached `from` some, where each leads to those that `edges` lists for it.
fn reached<'a>(from: impl Iterator<Item = &'a Line>, edges: &[Vec<usize>]) -> Vec<bool> {
    let mut reached = vec![false; edges.len()];
    let mut waiting: Vec<usize> = from.map(|line| line.handle.line).collect();
    while let Some(line) = waiting.pop() {
        if !std::mem::replace(&mut reached[line], true) {
            waiting.extend(&edges[line]);
        }
    }
    reached
}

fn unplaced(order: &[usize], lines: usize) -> Vec<bool> {
    let mut unplaced = vec![true; lines];
    order.iter().for_each(|&line| unplaced[line] = false);
    unplaced
}
