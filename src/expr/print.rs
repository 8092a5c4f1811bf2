//! Expressions in the book's notation, with just the brackets that R's precedence needs.

use std::borrow::Cow;

use super::{Basis, Expr, Func, Handle, Knots, Token, pop};

/// What the names in an expression are called.
pub(crate) trait Names {
    fn name(&self, handle: Handle) -> &str;
    /// The value whose density is being written, as text.
    fn this(&self) -> String;
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Sum,
    Product,
    Matrix,
    Sign,
    Power,
    Atom,
}

struct Piece {
    text: String,
    binding: Binding,
    depth: usize,
}

impl Piece {
    /// In brackets, unless it binds at least as tightly as `least`.
    fn at_least(self, least: Binding) -> Self {
        match self.binding >= least {
            true => self,
            false => Self {
                text: format!("({})", self.text),
                binding: Binding::Atom,
                depth: self.depth + 1,
            },
        }
    }
}

impl Expr {
    pub(crate) fn text(&self, names: &impl Names) -> String {
        print(&self.tokens, names).0
    }

    /// How deep a parser must go to read the printed form.
    pub(crate) fn nesting(&self, names: &impl Names) -> usize {
        print(&self.tokens, names).1
    }
}

/// The text of whole `tokens`, and its depth.
pub(super) fn print(tokens: &[Token], names: &impl Names) -> (String, usize) {
    let mut stack: Vec<Piece> = Vec::new();
    for token in tokens {
        let name = || token.handle().map(|handle| symbol(names.name(handle))).unwrap_or_default();
        let (text, binding) = match token {
            Token::Number(x) if x.is_sign_negative() => (number(*x), Binding::Sign),
            Token::Number(x) => (number(*x), Binding::Atom),
            Token::Pi => ("pi".to_owned(), Binding::Atom),
            Token::Column(column) => (column_symbol(column).into_owned(), Binding::Atom),
            Token::Name(handle) => (line_symbol(names.name(*handle)).into_owned(), Binding::Atom),
            Token::Index(_, column) => (format!("{}[{}]", name(), symbol(column)), Binding::Atom),
            Token::Entry(_, label) => (format!("{}[{}]", name(), quoted(label)), Binding::Atom),
            Token::Product(basis, _) => {
                (format!("{} %*% {}", basis.text(), name()), Binding::Matrix)
            }
            Token::This => (names.this(), Binding::Atom),
            Token::TooLarge => ("...".to_owned(), Binding::Atom),
            Token::Call(func) => {
                let piece = call(*func, &mut stack);
                stack.push(piece);
                continue;
            }
        };
        let depth = match token {
            // The call of `bs`, and the sign of a knot.
            Token::Product(basis, _) if matches!(**basis, Basis::Spline { .. }) => 2,
            _ => usize::from(binding == Binding::Sign),
        };
        stack.push(Piece { text, binding, depth });
    }
    let whole = pop(&mut stack);
    (whole.text, whole.depth)
}

fn call(func: Func, stack: &mut Vec<Piece>) -> Piece {
    let last = pop(stack);
    // Too deep to be accepted: the text would only cost quadratic time.
    let first = stack.last().filter(|_| func.is_binary());
    let depth = last.depth.max(first.map_or(0, |first| first.depth));
    if depth > crate::limits::NESTING {
        stack.truncate(stack.len() - usize::from(func.is_binary()));
        return Piece { text: "...".to_owned(), binding: Binding::Atom, depth };
    }
    let (sign, binding, left, right) = match func {
        Func::Add => (" + ", Binding::Sum, Binding::Sum, Binding::Product),
        Func::Sub => (" - ", Binding::Sum, Binding::Sum, Binding::Product),
        Func::Mul => (" * ", Binding::Product, Binding::Product, Binding::Matrix),
        Func::Div => (" / ", Binding::Product, Binding::Product, Binding::Matrix),
        Func::Pow => ("^", Binding::Power, Binding::Atom, Binding::Power),
        Func::Neg => {
            let inner = last.at_least(Binding::Power);
            return Piece {
                text: format!("-{}", inner.text),
                binding: Binding::Sign,
                depth: inner.depth + 1,
            };
        }
        _ => {
            let name = Func::NAMED.iter().find(|named| named.1 == func).map_or("", |named| named.0);
            return Piece {
                text: format!("{name}({})", last.text),
                binding: Binding::Atom,
                depth: last.depth + 1,
            };
        }
    };
    let (left, right) = (pop(stack).at_least(left), last.at_least(right));
    let depth = left.depth.max(right.depth + usize::from(func == Func::Pow));
    Piece { text: left.text + sign + &right.text, binding, depth }
}

impl Basis {
    pub(crate) fn text(&self) -> String {
        match self {
            Self::Columns(name) => symbol(name).into_owned(),
            Self::Spline { column, knots, degree } => {
                let knots = match knots {
                    Knots::Count(count) => count.to_string(),
                    Knots::At(at) => format!(
                        "c({})",
                        at.iter().map(|&x| number(x)).collect::<Vec<_>>().join(", ")
                    ),
                };
                format!("bs({}, knots = {knots}, degree = {degree})", symbol(column))
            }
        }
    }
}

/// The shortest text that reads back as `x`.
pub(crate) fn number(x: f64) -> String {
    match x.abs() {
        f64::INFINITY => format!("{}Inf", if x < 0.0 { "-" } else { "" }),
        0.0 | 1e-4..1e15 => format!("{x}"),
        _ => format!("{x:e}"),
    }
}

/// A name, in backticks unless R would read it bare.
pub(crate) fn symbol(name: &str) -> Cow<'_, str> {
    if is_plain(name) { name.into() } else { enclosed(name, '`').into() }
}

/// The name of a column. In backticks, `pi` is never the number.
pub(crate) fn column_symbol(name: &str) -> Cow<'_, str> {
    if name == "pi" { enclosed(name, '`').into() } else { symbol(name) }
}

/// The name of a parameter or a definition, which may also be bare as `b[1]`.
pub(crate) fn line_symbol(name: &str) -> Cow<'_, str> {
    match name.strip_suffix(']').and_then(|rest| rest.split_once('[')) {
        Some((stem, label)) if is_plain(stem) && quoted(label) == label => name.into(),
        _ => symbol(name),
    }
}

fn is_plain(name: &str) -> bool {
    name.starts_with(starts_name) && name.chars().all(continues_name) && name != "Inf"
}

/// Unicode counts the typeset `^` as a letter.
pub(crate) fn starts_name(c: char) -> bool {
    c.is_alphabetic() && c != '\u{2c6}'
}

pub(crate) fn continues_name(c: char) -> bool {
    starts_name(c) || c.is_numeric() || matches!(c, '_' | '.')
}

/// A label, in quotes unless it is a whole number as it would be printed.
pub(crate) fn quoted(label: &str) -> String {
    match label.parse::<u64>() {
        Ok(n) if n.to_string() == label => label.to_owned(),
        _ => enclosed(label, '"'),
    }
}

fn enclosed(text: &str, mark: char) -> String {
    let escaped = text
        .replace('\\', "\\\\")
        .replace(mark, &format!("\\{mark}"))
        .replace('\n', "\\n")
        .replace('\r', "\\r");
    format!("{mark}{escaped}{mark}")
}
