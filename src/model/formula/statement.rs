//! The lines of a formula.

use rustc_hash::FxHashMap;

use super::cursor::{Cursor, Name, Reference, Subscript};
use super::distribution::Density;
use super::fault::{Parsed, fault};
use super::lex::Kind;
use super::step::{Step, Steps};
use crate::dist::{Dist, Remark};
use crate::expr::Func;
use crate::model::{Declaration, ROW, Type};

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

    pub(super) fn expressions_mut(&mut self) -> &mut [Steps<'a>] {
        match self {
            Self::Follows(_, density) => &mut density.args,
            Self::Define(_, steps) => std::slice::from_mut(steps),
            Self::Levels(..) => &mut [],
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
                return Ok(with_conditions_joined(statements));
            }
            match self.call_at(0) {
                Some("censored") => self.remark(Remark::Censored, &mut statements)?,
                Some("weights") => self.remark(Remark::Weights, &mut statements)?,
                _ => statements.push(self.statement()?),
            }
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
        let Declaration { ty, prefix, .. } = self.declaration()?;
        let mut statement = self.undeclared()?;
        let targets = match &mut statement {
            Statement::Follows(targets, _) => targets,
            Statement::Define(target, _) => std::slice::from_mut(target),
            Statement::Levels(..) => &mut [][..],
        };
        for target in targets.iter_mut().filter(|_| ty.is_some() || prefix.is_some()) {
            let declared = target.declare();
            declared.prefix = prefix;
            if let Some(ty) = &ty {
                let each = declared.ty.take().map_or(Vec::new(), |own| own.each);
                declared.ty = Some(Type { each, ..ty.clone() });
            }
        }
        Ok(statement)
    }

    fn undeclared(&mut self) -> Parsed<'a, Statement<'a>> {
        let inverse = match self.call_at(0) {
            Some("c") => {
                let at = self.peek().text;
                let mut targets = self.list(|cursor| cursor.target("a name"))?;
                if targets.is_empty() {
                    return Err(fault!(at, Syntax, "`c()` declares nothing; list the names in it"));
                }
                self.shared_subscripts(&mut targets)?;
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
                let target = self.target(START)?;
                return match self.peek().kind {
                    Kind::Sign('~' | '|') => self.follows(vec![target]),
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

    /// `censored(y) <- ...`, `censored(y, upper) <- ...` or `weights(y) <- ...`, as definitions.
    fn remark(&mut self, remark: Remark, statements: &mut Vec<Statement<'a>>) -> Parsed<'a, ()> {
        let (outcome, upper) = self.only(|cursor| {
            let outcome = cursor.name("an outcome")?;
            let has_upper = remark == Remark::Censored && cursor.eat(',');
            Ok((outcome, has_upper.then(|| cursor.expression()).transpose()?))
        })?;
        let target = |remark: Remark| {
            let name = Name { text: remark.line_name(&outcome.text).into(), at: outcome.at };
            Reference::plain(name)
        };
        self.arrow("`<-`")?;
        statements.push(Statement::Define(target(remark), self.expression()?));
        statements.extend(upper.map(|upper| Statement::Define(target(Remark::Upper), upper)));
        Ok(())
    }

    fn arrow(&mut self, wanted: &str) -> Parsed<'a, ()> {
        if !matches!(self.peek().kind, Kind::Arrow | Kind::Sign('=')) {
            return Err(self.expected(wanted));
        }
        self.advance(1);
        Ok(())
    }

    fn follows(&mut self, targets: Vec<Reference<'a>>) -> Parsed<'a, Statement<'a>> {
        let test = self.eat('|').then(|| self.expression()).transpose()?;
        if !self.eat('~') {
            return Err(self.expected("`~`"));
        }
        self.variate = Some(Reference { declared: None, ..targets[0].clone() });
        let mut density = self.distribution()?;
        self.variate = None;
        if let Some(test) = test {
            density = Dist::cases(vec![(test, density)]);
        }
        if let [_, second, ..] = &targets[..]
            && density.family.has_custom()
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

    fn define(
        &mut self,
        mut target: Reference<'a>,
        link: Option<Func>,
    ) -> Parsed<'a, Statement<'a>> {
        if self.ahead(1).kind == Kind::Arrow && self.eat('<') {
            target.declare().whole = true;
        }
        self.arrow("`~` or `<-`")?;
        if let Subscript::Column(index) = &target.subscript
            && index.text != ROW
        {
            let name = &target.name.text;
            let at = index.at;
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

/// Makes one statement of the lines with conditions on one name. Two lines with none stay apart,
/// and are refused later.
fn with_conditions_joined(statements: Vec<Statement<'_>>) -> Vec<Statement<'_>> {
    let mut joined: Vec<Statement<'_>> = Vec::with_capacity(statements.len());
    let mut firsts: FxHashMap<String, usize> = FxHashMap::default();
    for statement in statements {
        if let Statement::Follows(targets, density) = &statement
            && let [target] = &targets[..]
        {
            let first = *firsts.entry(target.key().into_owned()).or_insert(joined.len());
            if let Some(Statement::Follows(_, earlier)) = joined.get_mut(first)
                && let Some(both) = earlier.joined(density, vec![Step::Number(1.0)])
            {
                *earlier = both;
                continue;
            }
        }
        joined.push(statement);
    }
    joined
}
