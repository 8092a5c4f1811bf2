//! The lines of a formula.

use super::cursor::{Cursor, Name, Reference, Subscript};
use super::distribution::{Density, density};
use super::expression::{Step, Steps};
use super::fault::{Parsed, fault};
use super::lex::Kind;
use crate::dist::custom;
use crate::expr::Func;

pub(super) enum Statement<'a> {
    /// `a ~ ...` or `c(a, b) ~ ...`
    Follows(Vec<Reference<'a>>, Density<'a>),
    /// `mu <- ...`, with the inverse of any link as its last step.
    Define(Reference<'a>, Steps<'a>),
    /// `levels(g) <- c(...)`
    Levels(Name<'a>, Vec<String>),
}

impl<'a> Statement<'a> {
    /// The names that it declares.
    pub(super) fn targets(&self) -> &[Reference<'a>] {
        match self {
            Self::Follows(targets, _) => targets,
            Self::Define(target, _) => std::slice::from_ref(target),
            Self::Levels(..) => &[],
        }
    }

    /// The expressions on its right.
    pub(super) fn expressions(&self) -> &[Steps<'a>] {
        match self {
            Self::Follows(_, density) => &density.args,
            Self::Define(_, steps) => std::slice::from_ref(steps),
            Self::Levels(..) => &[],
        }
    }
}

const START: &str = "a line such as `y ~ dnorm(mu, 1)` or `mu <- a + b * x`";

impl<'a> Cursor<'_, 'a> {
    /// Reads statements up to a `)` or the end.
    ///
    /// No statement starts with an operator, so a line that starts or ends with one is continued.
    pub(super) fn statements(&mut self) -> Parsed<'a, Vec<Statement<'a>>> {
        let mut statements = Vec::new();
        loop {
            while self.eat(',') || self.eat(';') {}
            if matches!(self.peek().kind, Kind::Sign(')') | Kind::End) {
                return Ok(statements);
            }
            statements.push(self.statement()?);
            let next = self.peek();
            match next.kind {
                Kind::Sign(',' | ';' | ')') => {}
                _ if next.starts_line => {}
                Kind::Sign('~') | Kind::Arrow => {
                    return Err(fault!(
                        next.text,
                        Syntax,
                        "a second `{}` in one statement; does the line before end in an operator?",
                        next.text
                    ));
                }
                _ => return Err(self.expected("an operator such as `*`, or the end of the line")),
            }
        }
    }

    fn statement(&mut self) -> Parsed<'a, Statement<'a>> {
        let inverse = match self.call_at(0) {
            Some("c") => {
                let at = self.peek().text;
                let targets = self.list(|cursor| cursor.reference("a name"))?;
                if targets.is_empty() {
                    return Err(fault!(at, Syntax, "`c()` declares nothing; list the names in it"));
                }
                return self.follows(targets);
            }
            Some("levels") => return self.levels(),
            Some("log") => Func::Exp,
            Some("logit") => Func::InvLogit,
            Some("probit") => Func::Phi,
            Some("cloglog") => Func::InvCloglog,
            Some("exp") => Func::Log,
            Some(other) => {
                return Err(fault!(
                    other,
                    Syntax,
                    "`{other}(...)` cannot start a line; the links are `log`, `logit`, \
                     `probit`, `cloglog` and `exp`, and any other goes on the right as its inverse"
                ));
            }
            None => {
                let target = self.reference(START)?;
                return match self.peek().kind {
                    Kind::Sign('~') => self.follows(vec![target]),
                    _ => self.define(target, None),
                };
            }
        };
        let link = self.peek().text;
        let target = self.only(|cursor| cursor.reference("a name"))?;
        if self.peek().kind == Kind::Sign('~') {
            return Err(fault!(
                link,
                Syntax,
                "a link goes with `<-`, not `~`; to model `{link}({})`, add it to the data as a column",
                target.name.text
            ));
        }
        self.define(target, Some(inverse))
    }

    /// Reads a function's name and the one item in its brackets.
    fn only<T>(&mut self, item: impl FnOnce(&mut Self) -> Parsed<'a, T>) -> Parsed<'a, T> {
        let open = self.ahead(1).text;
        self.advance(2);
        let item = item(self)?;
        self.close(open, "`)` after one name")?;
        Ok(item)
    }

    fn arrow(&mut self, wanted: &str) -> Parsed<'a, ()> {
        if !matches!(self.peek().kind, Kind::Arrow | Kind::Sign('=')) {
            return Err(self.expected(wanted));
        }
        self.advance(1);
        Ok(())
    }

    fn follows(&mut self, targets: Vec<Reference<'a>>) -> Parsed<'a, Statement<'a>> {
        if !self.eat('~') {
            return Err(self.expected("`~`"));
        }
        if self.call_at(0).is_none() {
            return Err(self.expected(
                "a distribution such as `dnorm(0, 1)` after `~` (a definition takes `<-`)",
            ));
        }
        let density = density(self.call()?, self.fitter)?;
        if let [_, second, ..] = &targets[..]
            && density.family.is(&custom::FAMILY)
        {
            let at = second.name.at;
            return Err(fault!(
                at,
                Syntax,
                "a custom density is of one name; give each its own line"
            ));
        }
        if matches!(self.peek().kind, Kind::Sign('+' | '-' | '*' | '/' | '^')) {
            return Err(self.expected("the line to end, as arithmetic goes inside a distribution"));
        }
        Ok(Statement::Follows(targets, density))
    }

    fn define(&mut self, target: Reference<'a>, link: Option<Func>) -> Parsed<'a, Statement<'a>> {
        self.arrow("`~` or `<-`")?;
        if let Subscript::Column(index) = &target.subscript {
            let (name, at) = (&target.name.text, index.at);
            return Err(fault!(
                at,
                Syntax,
                "a definition holds for every row and takes no subscript: write `{name}`, not `{name}[{at}]`"
            ));
        }
        let mut steps = self.expression()?;
        steps.extend(link.map(Step::Call));
        Ok(Statement::Define(target, steps))
    }

    fn levels(&mut self) -> Parsed<'a, Statement<'a>> {
        let column = self.only(|cursor| cursor.name("a column"))?;
        self.arrow("`<-`")?;
        if self.call_at(0) != Some("c") {
            return Err(self.expected("labels such as `c(\"ash\", \"oak\")`"));
        }
        let labels =
            self.list(|cursor| Ok(cursor.label("a number or a label in quotes")?.into()))?;
        Ok(Statement::Levels(column, labels))
    }
}
