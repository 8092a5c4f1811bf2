//! From text to lexemes. The look-alikes that a PDF puts for signs and quotes end here.

use std::borrow::Cow;

use winnow::ascii::{digit0, digit1};
use winnow::combinator::{alt, dispatch, empty, fail, opt, peek, repeat, terminated};
use winnow::error::EmptyError;
use winnow::prelude::*;
use winnow::token::{any, none_of, one_of, take_till, take_while};

use super::fault::{Parsed, fault};
use crate::expr::{continues_name, starts_name};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Name,
    /// A name in backticks.
    Quoted,
    /// A label in quotes.
    Text,
    Number,
    /// `<-`
    Arrow,
    /// `%*%`
    Dot,
    /// `<=`, `>=`, `==` or `!=`, by its first character.
    OrEqual(char),
    /// Any other character, in its plain form.
    Sign(char),
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Lexeme<'a> {
    pub(super) kind: Kind,
    pub(super) text: &'a str,
    pub(super) starts_line: bool,
}

type Lexed<T> = Result<T, EmptyError>;

/// The lexemes of `text`, of which the last is [`Kind::End`].
pub(super) fn lexemes(text: &str) -> Parsed<'_, Vec<Lexeme<'_>>> {
    let mut input = text;
    let mut lexemes = Vec::with_capacity(text.len() / 2 + 1);
    loop {
        let end = &input[..0];
        let breaks = gap(&mut input).is_ok_and(|gap| gap.contains(['\n', '\r']));
        let starts_line = breaks || lexemes.is_empty();
        let rest = input;
        if rest.is_empty() {
            lexemes.push(Lexeme { kind: Kind::End, text: end, starts_line: true });
            return Ok(lexemes);
        }
        let Ok((kind, text)) = kind.with_taken().parse_next(&mut input) else {
            return Err(fault!(
                rest,
                Syntax,
                "this quote is not closed; close it on the same line"
            ));
        };
        lexemes.push(Lexeme { kind, text, starts_line });
    }
}

/// White space and comments.
fn gap<'a>(input: &mut &'a str) -> Lexed<&'a str> {
    let blank =
        || take_while(0.., |c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'));
    let comment = ('#', take_till(0.., ['\n', '\r']), blank());
    (blank(), repeat(0.., comment).map(|()| ())).take().parse_next(input)
}

fn kind(input: &mut &str) -> Lexed<Kind> {
    let plain_sign = |sign| any.verify(move |&c| plain(c) == sign);
    dispatch! {peek(any).map(plain);
        '0'..='9' => number.value(Kind::Number),
        '.' => alt((number.value(Kind::Number), name)),
        '`' => enclosed('`').value(Kind::Quoted),
        mark @ ('"' | '\'') => enclosed(mark).value(Kind::Text),
        '←' => any.value(Kind::Arrow),
        '<' => alt((('<', plain_sign('-')).value(Kind::Arrow), comparison)),
        '>' | '=' | '!' => comparison,
        '≤' => any.value(Kind::OrEqual('<')),
        '≥' => any.value(Kind::OrEqual('>')),
        '≠' => any.value(Kind::OrEqual('!')),
        sign @ ('&' | '|') => (any, opt(sign)).value(Kind::Sign(sign)),
        '%' => alt((('%', plain_sign('*'), '%').value(Kind::Dot), any.map(Kind::Sign))),
        '*' => alt(("**".value(Kind::Sign('^')), any.value(Kind::Sign('*')))),
        c if starts_name(c) || c == '_' => name,
        c => any.value(Kind::Sign(c)),
    }
    .parse_next(input)
}

fn comparison(input: &mut &str) -> Lexed<Kind> {
    alt((terminated(any, '=').map(Kind::OrEqual), any.map(Kind::Sign))).parse_next(input)
}

fn name(input: &mut &str) -> Lexed<Kind> {
    let kind = |name| if name == "Inf" { Kind::Number } else { Kind::Name };
    take_while(1.., continues_name).map(kind).parse_next(input)
}

fn number(input: &mut &str) -> Lexed<()> {
    let digits = alt(((digit1, opt(('.', digit0))).void(), ('.', digit1).void()));
    let sign = one_of(|c| matches!(plain(c), '+' | '-'));
    (digits, opt((one_of(['e', 'E']), opt(sign), digit1)), opt('L')).void().parse_next(input)
}

/// Text between two of `mark`. Only a curly quote is closed by a curly one.
fn enclosed<'a>(mark: char) -> impl Parser<&'a str, (), EmptyError> {
    any.flat_map(move |open: char| {
        let closes = move |c: char| c == mark || (open != mark && plain(c) == mark);
        let piece = dispatch! {none_of(['\n', '\r']);
            '\\' => none_of(['\n', '\r']).void(),
            c if closes(c) => fail,
            _ => empty,
        };
        (repeat(0.., piece).map(|()| ()), one_of(closes)).void()
    })
}

/// The character that `c` stands for in typeset text.
fn plain(c: char) -> char {
    match c {
        '\u{2212}' | '\u{2010}'..='\u{2013}' => '-',
        '\u{223c}' | '\u{2dc}' | '\u{ff5e}' => '~',
        '\u{2217}' | '×' => '*',
        '\u{2c6}' => '^',
        '“' | '”' => '"',
        '‘' | '’' => '\'',
        _ => c,
    }
}

impl<'a> Lexeme<'a> {
    pub(super) fn is_name(&self) -> bool {
        matches!(self.kind, Kind::Name | Kind::Quoted)
    }

    /// Whether this is `word`, not in backticks.
    pub(super) fn is(&self, word: &str) -> bool {
        self.kind == Kind::Name && self.text == word
    }

    /// The name or label, without its quotes and escapes.
    pub(super) fn content(&self) -> Cow<'a, str> {
        let mut chars = self.text.chars();
        if matches!(self.kind, Kind::Quoted | Kind::Text) {
            chars.next();
            chars.next_back();
        }
        if !chars.as_str().contains('\\') {
            return chars.as_str().into();
        }
        let unescaped = std::iter::from_fn(|| match chars.next()? {
            '\\' => chars.next().map(|c| match c {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                _ => c,
            }),
            c => Some(c),
        });
        unescaped.collect()
    }

    /// The value of a [`Kind::Number`].
    pub(super) fn value(&self) -> Parsed<'a, f64> {
        let text = self.text.trim_end_matches('L');
        let value = text.parse().or_else(|_| text.chars().map(plain).collect::<String>().parse());
        value.ok().filter(|x: &f64| x.is_finite() || text == "Inf").ok_or_else(|| {
            fault!(self.text, InvalidValue, "{text} is too large a number; change the units")
        })
    }
}
