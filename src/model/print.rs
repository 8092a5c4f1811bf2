//! A model in the book's notation, which [`Model::parse`] reads back.

use std::fmt;

use super::{Line, Model, Role, Shape, Spec};
use crate::dist::{Dist, Remark, ordered_logit};
use crate::expr::{Expr, Func, Handle, Names, Token, column_symbol, line_symbol, quoted, symbol};

/// The names as one line sees them.
pub(crate) struct Scope<'a> {
    pub(crate) spec: &'a Spec,
    pub(crate) line: &'a Line,
}

impl Names for Scope<'_> {
    fn name(&self, handle: Handle) -> &str {
        &self.spec.lines[handle.line].name
    }

    fn this(&self) -> String {
        match self.line.shape() {
            Some(Shape::Group(column)) => {
                format!("{}[{}]", symbol(&self.line.name), symbol(column))
            }
            _ if self.line.is_outcome() => column_symbol(&self.line.name).into_owned(),
            Some(Shape::Vector) => symbol(&self.line.name).into_owned(),
            _ => line_symbol(&self.line.name).into_owned(),
        }
    }
}

impl Scope<'_> {
    /// The left side of a line that has a type, a prefix or company.
    fn left(&self) -> String {
        let Line { name, declared, .. } = self.line;
        let mut names = line_symbol(name).into_owned();
        if let Some(lines) = &declared.together {
            let each = self.spec.lines[lines.clone()].iter().map(|line| symbol(&line.name));
            names = format!("c({})", each.collect::<Vec<_>>().join(", "));
        }
        let typed = match (&declared.ty, self.line.group()) {
            (Some(ty), _) => ty.text(&names),
            (None, Some(column)) => format!("{names}[{}]", symbol(column)),
            (None, None) => names,
        };
        declared.prefix.map_or(String::new(), |prefix| format!("{}> ", prefix.name())) + &typed
    }

    fn dist(&self, dist: &Dist) -> String {
        let args: Vec<String> = dist.args.iter().map(|arg| arg.text(self)).collect();
        match self.spec.cutpoint_vector(dist) {
            Some(vector) => {
                format!("{}({}, {})", dist.family.name(), args[0], symbol(&vector.name))
            }
            // One vector stands for the whole list.
            None if (0..args.len()).filter(|&k| dist.takes_list(k)).count() == 1
                && dist.family.parts().is_empty()
                && self.spec.has_arrays() =>
            {
                format!("{}({})", dist.family.name(), args.join(", "))
            }
            None => dist.family.text(&args),
        }
    }

    /// The `~` line, or one for each condition.
    fn follows(&self, name: &str, dist: &Dist) -> String {
        let line = |(test, dist): (Option<Expr>, Dist)| match test {
            Some(test) => format!("{name} | {} ~ {}", test.text(self), self.dist(&dist)),
            None => format!("{name} ~ {}", self.dist(&dist)),
        };
        dist.split_cases().into_iter().map(line).collect::<Vec<_>>().join("\n")
    }

    /// What stands left of `<-` in a remark on `outcome`.
    fn remark(&self, remark: Remark, outcome: &str) -> String {
        let mut inside = column_symbol(outcome).into_owned();
        if let Some(upper) = self.spec.remark(Remark::Upper, outcome)
            && remark == Remark::Censored
        {
            inside = format!("{inside}, {}", upper.exprs()[0].text(self));
        }
        remark.line_name(&inside)
    }
}

impl fmt::Display for Scope<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let declared = &self.line.declared;
        let name = if declared.is_plain() && declared.together.is_none() {
            self.this()
        } else {
            self.left()
        };
        match &self.line.role {
            Role::Param(_, dist) | Role::Outcome(dist) => f.write_str(&self.follows(&name, dist)),
            Role::Define(expr) if let Some((remark, outcome)) = self.line.remark() => {
                write!(f, "{} <- {}", self.remark(remark, outcome), expr.text(self))
            }
            Role::Define(expr) if !declared.is_plain() => {
                let arrow = if declared.whole { "<<-" } else { "<-" };
                write!(f, "{name} {arrow} {}", expr.text(self))
            }
            Role::Define(expr) => {
                let inner = |tokens: &[Token]| Expr { tokens: tokens.to_vec() }.text(self);
                match expr.tokens.split_last() {
                    Some((Token::Call(Func::InvLogit), rest)) => {
                        write!(f, "logit({name}) <- {}", inner(rest))
                    }
                    Some((Token::Call(Func::InvCloglog), rest)) => {
                        write!(f, "cloglog({name}) <- {}", inner(rest))
                    }
                    Some((Token::Call(Func::Phi), rest)) => {
                        write!(f, "probit({name}) <- {}", inner(rest))
                    }
                    Some((Token::Call(Func::Exp), rest)) => {
                        write!(f, "log({name}) <- {}", inner(rest))
                    }
                    _ => write!(f, "{name} <- {}", expr.text(self)),
                }
            }
        }
    }
}

impl Spec {
    pub(crate) fn scope<'a>(&'a self, line: &'a Line) -> Scope<'a> {
        Scope { spec: self, line }
    }

    fn printed_levels(&self) -> impl Iterator<Item = String> {
        self.levels.iter().map(|(column, labels)| {
            let labels: Vec<String> = labels.iter().map(|label| quoted(label)).collect();
            format!("levels({}) <- c({})", symbol(column), labels.join(", "))
        })
    }

    /// The length of the printed model, with room on each line for backticks.
    pub(super) fn printed_bytes(&self) -> usize {
        let lines = self.lines.iter().map(|line| self.scope(line).to_string());
        lines.chain(self.printed_levels()).map(|line| line.len() + "``\n".len()).sum()
    }

    /// The vector parameter that is the cutpoints of `dist`, if there is one.
    pub(crate) fn cutpoint_vector(&self, dist: &Dist) -> Option<&Line> {
        match &dist.args[..] {
            [_, cutpoints] if dist.family.is(&ordered_logit::FAMILY) => {
                match cutpoints.as_leaf()? {
                    Token::Name(handle) => self.line(*handle).ok().filter(|line| {
                        line.shape() == Some(&Shape::Vector) && line.declared.ty.is_none()
                    }),
                    _ => None,
                }
            }
            _ => None,
        }
    }
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spec = &*self.0;
        let definitions = spec.lines.iter().filter(|line| line.dist().is_none());
        // The upper end of an interval is printed with its censoring.
        let definitions =
            definitions.filter(|line| !matches!(line.remark(), Some((Remark::Upper, _))));
        let like_priors = spec.outcomes_like_priors();
        let is_first = |line: &&Line| {
            line.declared.together.as_ref().is_none_or(|lines| lines.start == line.handle.line)
        };
        let lines =
            spec.outcomes().chain(definitions).chain(spec.params()).filter(is_first).map(|line| {
                let text = spec.scope(line).to_string();
                let is_fixed = line.is_outcome() && line.is_fixed();
                if (is_fixed || like_priors.contains(&line.handle.line))
                    && text.starts_with(&line.name)
                    && !text.starts_with('`')
                {
                    format!("`{}`{}", line.name, &text[line.name.len()..])
                } else {
                    text
                }
            });
        f.write_str(&lines.chain(spec.printed_levels()).collect::<Vec<_>>().join("\n"))
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Model").field(&self.to_string()).finish()
    }
}

impl PartialEq for Model {
    fn eq(&self, other: &Self) -> bool {
        std::sync::Arc::ptr_eq(&self.0, &other.0) || self.to_string() == other.to_string()
    }
}
