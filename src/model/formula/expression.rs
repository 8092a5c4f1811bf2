//! Expressions, with R's precedence, read straight into postfix order.

use super::arguments::{Argument, Call};
use super::cursor::{Cursor, Name, Reference, Subscript};
use super::fault::{Fault, Parsed, fault};
use super::lex::{Kind, Lexeme};
use super::step::{Factor, Step, Steps};
use super::subscripts::array_function;
use crate::error::Error;
use crate::expr::{ArrayFunc, Func, Knots, starts_name};

const COMPARISONS: [(Kind, Func); 6] = [
    (Kind::Sign('<'), Func::Less),
    (Kind::OrEqual('<'), Func::AtMost),
    (Kind::Sign('>'), Func::Greater),
    (Kind::OrEqual('>'), Func::AtLeast),
    (Kind::OrEqual('='), Func::Equal),
    (Kind::OrEqual('!'), Func::Unequal),
];

const OPERAND: &str = "a number, a name or `(`";

impl<'a> Cursor<'_, 'a> {
    pub(super) fn expression(&mut self) -> Parsed<'a, Steps<'a>> {
        let mut steps = Vec::new();
        self.either(&mut steps)?;
        Ok(steps)
    }

    fn either(&mut self, steps: &mut Steps<'a>) -> Parsed<'a, ()> {
        self.chain(steps, &[('|', Func::Or)], |cursor, steps| {
            cursor.chain(steps, &[('&', Func::And)], Self::comparison)
        })
    }

    pub(super) fn comparison(&mut self, steps: &mut Steps<'a>) -> Parsed<'a, ()> {
        let next = |cursor: &Self| COMPARISONS.iter().find(|known| known.0 == cursor.peek().kind);
        if self.label_test(steps) {
            return Ok(());
        }
        self.sum(steps)?;
        let Some(&(_, func)) = next(self) else { return Ok(()) };
        self.advance(1);
        self.sum(steps)?;
        steps.push(Step::Call(func));
        if next(self).is_some() {
            let at = self.peek().text;
            return Err(fault!(at, Syntax, "comparisons do not chain: write `a < x & x < b`"));
        }
        Ok(())
    }

    /// Reads `column == "label"` or `column != "label"`, either way round, if that comes next.
    fn label_test(&mut self, steps: &mut Steps<'a>) -> bool {
        let Kind::OrEqual(sign @ ('=' | '!')) = self.ahead(1).kind else { return false };
        let sides = [(self.peek(), self.ahead(2)), (self.ahead(2), self.peek())];
        let is_test =
            |(column, label): &(&Lexeme, &Lexeme)| column.is_name() && label.kind == Kind::Text;
        let Some((column, label)) = sides.into_iter().find(is_test) else { return false };
        self.advance(3);
        steps.push(Step::Is(Name { text: column.content(), at: column.text }, label.content()));
        steps.extend((sign == '!').then_some(Step::Call(Func::Not)));
        true
    }

    fn sum(&mut self, steps: &mut Steps<'a>) -> Parsed<'a, ()> {
        self.chain(steps, &[('+', Func::Add), ('-', Func::Sub)], |cursor, steps| {
            cursor.chain(steps, &[('*', Func::Mul), ('/', Func::Div)], Self::products)
        })
    }

    /// Operands joined from the left by `%*%`.
    fn products(&mut self, steps: &mut Steps<'a>) -> Parsed<'a, ()> {
        self.signed(steps)?;
        while self.peek().kind == Kind::Dot {
            let dot = self.advance(1).text;
            self.atom(steps)?;
            if self.peek().kind == Kind::Sign('^') {
                return Err(misplaced_product(dot));
            }
            steps.push(Step::Array(ArrayFunc::Product, 2));
        }
        Ok(())
    }

    /// Operands joined from the left by any of `operators`.
    fn chain(
        &mut self,
        steps: &mut Steps<'a>,
        operators: &[(char, Func)],
        operand: impl Fn(&mut Self, &mut Steps<'a>) -> Parsed<'a, ()>,
    ) -> Parsed<'a, ()> {
        operand(self, steps)?;
        while let Some(&(_, func)) = operators.iter().find(|(sign, _)| self.eat(*sign)) {
            operand(self, steps)?;
            steps.push(Step::Call(func));
        }
        Ok(())
    }

    fn signed(&mut self, steps: &mut Steps<'a>) -> Parsed<'a, ()> {
        let is_of_names = self.peek().is_name()
            && self.ahead(1).kind == Kind::Dot
            && self.ahead(2).is_name()
            && !matches!(self.ahead(3).kind, Kind::Sign('[' | '('));
        if self.call_at(0) == Some("bs") || is_of_names {
            return self.product(steps);
        }
        let start = steps.len();
        if self.eat('-') {
            self.nested(|cursor| cursor.signed(steps))?;
            // A negative number is one constant, as it is in the typed builder.
            match &mut steps[start..] {
                [Step::Number(x)] if x.is_sign_positive() => *x = -*x,
                _ => steps.push(Step::Call(Func::Neg)),
            }
            return Ok(());
        }
        if let Some(variate) = &self.variate
            && self.peek().kind == Kind::Sign('!')
            && self.ahead(1).is("Y")
        {
            steps.push(Step::Reference(variate.clone()));
            self.advance(2);
        } else if self.eat('!') {
            // As in R, it takes in all that follows as far as a `&` or `|`.
            self.nested(|cursor| cursor.comparison(steps))?;
            steps.push(Step::Call(Func::Not));
            return Ok(());
        } else if self.eat('+') {
            return self.nested(|cursor| cursor.signed(steps));
        } else {
            self.atom(steps)?;
        }
        if self.eat('^') {
            // R reads `a^X %*% b` as `(a^X) %*% b`.
            let sign = |at| matches!(self.ahead(at).kind, Kind::Sign('-' | '+'));
            let base = (0..=crate::limits::NESTING).take_while(|&at| sign(at)).count();
            if self.call_at(base) == Some("bs") || self.ahead(base + 1).kind == Kind::Dot {
                return Err(misplaced_product(self.ahead(base).text));
            }
            self.nested(|cursor| cursor.signed(steps))?;
            steps.push(Step::Call(Func::Pow));
        }
        Ok(())
    }

    fn atom(&mut self, steps: &mut Steps<'a>) -> Parsed<'a, ()> {
        match self.peek().kind {
            Kind::Number => steps.push(Step::Number(self.advance(1).value()?)),
            Kind::Text => {
                let at = self.peek().text;
                return Err(fault!(
                    at,
                    Syntax,
                    "a label is only compared with a column: `(g == {at})`"
                ));
            }
            Kind::Sign('(') => {
                let open = self.advance(1).text;
                self.nested(|cursor| cursor.either(steps))?;
                self.close(open, "an operator or `)`")?;
            }
            _ if self.at_density_function() => {
                self.nested(|cursor| cursor.density_function(steps))?
            }
            _ if self.call_at(0).is_some() => function(self.nested(Self::call)?, steps)?,
            _ => steps.push(Step::Reference(self.reference(OPERAND)?)),
        }
        self.subscripts(steps)
    }

    fn product(&mut self, steps: &mut Steps<'a>) -> Parsed<'a, ()> {
        let at = self.peek().text;
        let factor = match self.call_at(0) {
            Some(_) => spline(self.nested(Self::call)?)?,
            None => Factor { name: self.name("a matrix before `%*%`")?, spline: None },
        };
        if self.peek().kind != Kind::Dot {
            return Err(fault!(at, Syntax, "a spline needs its weights: write `bs(...) %*% w`"));
        }
        let dot = self.advance(1).text;
        let vector = self.name("a vector parameter after `%*%`")?;
        if matches!(self.peek().kind, Kind::Sign('^' | '[' | '(')) {
            return Err(misplaced_product(dot));
        }
        steps.push(Step::Product(Box::new((factor, vector))));
        Ok(())
    }
}

fn misplaced_product(at: &str) -> Fault<'_> {
    fault!(
        at,
        Syntax,
        "`%*%` takes just a matrix or `bs(...)` on its left and a vector parameter on its right; \
         put the product in brackets, as in `(X %*% b)^2`"
    )
}

fn function<'a>(call: Call<'a>, steps: &mut Steps<'a>) -> Parsed<'a, ()> {
    let name = call.name;
    if let Some(&(func, _, arity)) = ArrayFunc::CALLS.iter().find(|known| known.1.contains(&name)) {
        return array_function(call, (func, arity), steps);
    }
    let func = Func::named(name, call.arguments.len()).ok_or_else(|| unknown_function(name))?;
    if func.is_series() {
        return super::series::series(call, steps);
    }
    if func.takes_more() && call.arguments.len() > func.arity() {
        for (k, argument) in call.arguments.into_iter().enumerate() {
            steps.append(&mut argument.unnamed(name)?.single()?);
            if k > 0 {
                steps.push(Step::Call(func));
            }
        }
        return Ok(());
    }
    let slots: Vec<_> = func.signature().args.iter().map(std::slice::from_ref).collect();
    for (argument, slot) in call.matched(&slots)?.into_iter().zip(&slots) {
        steps.append(&mut Argument::required(argument, name, slot[0])?.single()?);
    }
    steps.push(Step::Call(func));
    Ok(())
}

fn unknown_function(name: &str) -> Fault<'_> {
    if super::distribution::is_known(name) {
        return fault!(
            name,
            Syntax,
            "`{name}` is a distribution, so it comes straight after `~`; its log density is \
             `{name}_lpdf(y | ...)`"
        );
    }
    let names = Func::ALL.iter().flat_map(|func| func.signature().names).copied();
    let names = names.chain(ArrayFunc::CALLS.iter().flat_map(|known| known.1).copied());
    let known: Vec<_> = names.filter(|name| name.starts_with(starts_name)).collect();
    Fault { error: Error::unknown("function", name, &known), at: Some(name) }
}

fn spline(call: Call<'_>) -> Parsed<'_, Factor<'_>> {
    let name = call.name;
    // R's `bs` has `df`, the number of columns, where this has `knots`.
    let mut unnamed = call.arguments.iter().filter(|argument| argument.name.is_none());
    let second = unnamed.nth(usize::from(!call.arguments.iter().any(|x| x.name == Some("x"))));
    if let Some(df) = second.or(call.arguments.iter().find(|x| x.name == Some("df"))) {
        return Err(fault!(
            df.at,
            Syntax,
            "R reads this as a number of columns, but here a spline is set by its knots, which \
             count both ends; write `bs(x, knots = 5)`, which has 7 columns, or `knots = c(...)`"
        ));
    }
    let mut given = call.matched(&[&["x"], &["knots"], &["degree"]])?.into_iter();
    let column = Argument::required(given.next().flatten(), name, "x")?;
    let knots = Argument::required(given.next().flatten(), name, "knots")?;
    let degree = given.next().flatten().map_or(Ok(3), Argument::count)?;
    let knots =
        if knots.is_list { Knots::At(knots.numbers()?) } else { Knots::Count(knots.count()?) };
    let at = column.at;
    match &column.single()?[..] {
        [Step::Reference(Reference { name, subscript: Subscript::None, .. })] => {
            Ok(Factor { name: name.clone(), spline: Some((knots, degree)) })
        }
        _ => Err(fault!(at, Syntax, "`bs` takes one column; add this to the data as a column")),
    }
}
