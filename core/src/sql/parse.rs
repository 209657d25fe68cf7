//! Text to sqlparser's tree, within limits, and without the parser's silent misreadings.

use sqlparser::ast;
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer};

use super::{Flavour, Unreadable, functions, grammar};

/// The deepest nesting of brackets.
const MAX_NESTING: usize = 64;
/// The most tokens in a chain such as `a + b + …`, whose tree is dropped by recursion.
const MAX_CHAIN: usize = 10_000;

pub(super) fn parse(text: &str, flavour: Flavour) -> Result<Box<ast::Query>, Unreadable> {
    if let Some(at) = text.find('\0') {
        let line = text[..at].matches('\n').count() + 1;
        return Err(Unreadable::new(line as u32, "it has a NUL character"));
    }
    let dialect = grammar::dialect(flavour);
    let mut tokens = Tokenizer::new(dialect, text)
        .tokenize_with_location()
        .map_err(|error| Unreadable::new(error.location.line as u32, error.message))?;
    tokens.retain(|token| !matches!(token.token, Token::Whitespace(_)));
    check_depth(&tokens)?;
    check_words(&tokens)?;
    match flavour {
        Flavour::DuckDb => tell_arrows_apart(&mut tokens),
        Flavour::Trino | Flavour::Generic => free_user(&mut tokens),
        _ => {}
    }

    let last_line = tokens.last().map_or(1, line_of);
    let mut parser = Parser::new(dialect)
        .with_recursion_limit(4 * MAX_NESTING)
        .with_tokens_with_locations(tokens);
    let query = parser
        .parse_query()
        .map_err(|error| explain(error, last_line))?;
    while parser.consume_token(&Token::SemiColon) {}
    match parser.peek_token_ref() {
        next if next.token == Token::EOF => Ok(query),
        next => {
            let reason = format!("the parser stops at `{}`", next.token);
            Err(Unreadable::new(line_of(next), reason))
        }
    }
}

fn line_of(token: &TokenWithSpan) -> u32 {
    token.span.start.line as u32
}

fn explain(error: ParserError, last_line: u32) -> Unreadable {
    let (ParserError::ParserError(message) | ParserError::TokenizerError(message)) = error else {
        return Unreadable::new(1, "it is nested too deeply");
    };
    let located = message.rsplit_once(" at Line: ").and_then(|(reason, at)| {
        let line = at.split(',').next()?.parse().ok()?;
        let is_operator = reason.starts_with("No infix parser");
        let reason = if is_operator {
            "the parser does not know an operator"
        } else {
            reason
        };
        Some(Unreadable::new(line, reason))
    });
    located.unwrap_or_else(|| Unreadable::new(last_line, message))
}

/// A bound on the height of the tree inside one pair of brackets, or one CASE.
#[derive(Default)]
struct Level {
    is_case: bool,
    set_operators: usize,
    chain: usize,
    /// The tallest of the brackets inside this one.
    inner: usize,
    longest_chain: usize,
}

impl Level {
    fn height(&self) -> usize {
        self.set_operators + self.longest_chain + self.inner
    }
}

fn check_depth(tokens: &[TokenWithSpan]) -> Result<(), Unreadable> {
    let mut outer: Vec<Level> = Vec::new();
    let mut level = Level::default();
    for token in tokens {
        let keyword = match &token.token {
            Token::Word(word) => word.keyword,
            _ => Keyword::NoKeyword,
        };
        match (&token.token, keyword) {
            (Token::LParen | Token::LBracket | Token::LBrace, _) | (_, Keyword::CASE) => {
                level.chain += 1;
                outer.push(std::mem::take(&mut level));
                level.is_case = keyword == Keyword::CASE;
            }
            (Token::RParen | Token::RBracket | Token::RBrace, _) => close(&mut level, &mut outer),
            (_, Keyword::END) if level.is_case => close(&mut level, &mut outer),
            (_, Keyword::UNION | Keyword::EXCEPT | Keyword::INTERSECT | Keyword::MINUS) => {
                level.set_operators += 1;
                level.chain = 0;
            }
            (Token::Comma, _) => level.chain = 0,
            (_, Keyword::WHEN) if level.is_case => level.chain = 0,
            _ => level.chain += 1,
        }
        level.longest_chain = level.longest_chain.max(level.chain);
        if outer.len() > MAX_NESTING {
            let reason = format!("it is nested more than {MAX_NESTING} deep");
            return Err(Unreadable::new(line_of(token), reason));
        }
        if level.height() > MAX_CHAIN {
            let reason = format!("it chains more than {MAX_CHAIN} terms");
            return Err(Unreadable::new(line_of(token), reason));
        }
    }
    Ok(())
}

fn close(level: &mut Level, outer: &mut Vec<Level>) {
    if let Some(parent) = outer.pop() {
        let height = std::mem::replace(level, parent).height();
        level.inner = level.inner.max(height);
    }
}

fn bare_word(token: &TokenWithSpan) -> Option<&str> {
    match &token.token {
        Token::Word(word) if word.quote_style.is_none() => Some(&word.value),
        _ => None,
    }
}

/// Refuses the words that the parser would take for an alias.
fn check_words(tokens: &[TokenWithSpan]) -> Result<(), Unreadable> {
    let is = |at: usize, words: &[&str]| {
        let word = tokens.get(at).and_then(bare_word);
        word.is_some_and(|word| words.iter().any(|w| w.eq_ignore_ascii_case(word)))
    };
    for (at, token) in tokens.iter().enumerate() {
        let is_join = is(at, &["positional", "asof"])
            && is(
                at + 1,
                &["join", "left", "right", "full", "inner", "semi", "anti"],
            );
        let is_call = || tokens.get(at + 1).is_some_and(|t| t.token == Token::LParen);
        if is_join || (is(at, &["isnull"]) && !is_call()) {
            let word = token.token.to_string().to_uppercase();
            let what = if is_join { word + " JOIN" } else { word };
            return Err(Unreadable::unsupported(line_of(token), &what));
        }
    }
    Ok(())
}

/// The parser would take a column called `user` for PostgreSQL's function.
fn free_user(tokens: &mut [TokenWithSpan]) {
    for token in tokens {
        if let Token::Word(word) = &mut token.token
            && word.keyword == Keyword::USER
        {
            word.keyword = Keyword::NoKeyword;
        }
    }
}

/// DuckDB's `->` starts a lambda only as an argument of a function that takes one. Elsewhere it
/// reads JSON, and becomes a token that the parser cannot take for a lambda.
fn tell_arrows_apart(tokens: &mut [TokenWithSpan]) {
    // For each open bracket: whether its function takes a lambda, and has yet to get it.
    let mut expecting: Vec<bool> = Vec::new();
    for at in 1..tokens.len() {
        match tokens[at].token {
            Token::LParen | Token::LBracket | Token::LBrace => {
                expecting.push(bare_word(&tokens[at - 1]).is_some_and(functions::takes_lambda));
            }
            Token::RParen | Token::RBracket | Token::RBrace => drop(expecting.pop()),
            Token::Arrow => match expecting.last_mut() {
                Some(expected) if *expected && follows_parameters(&tokens[..at]) => {
                    *expected = false;
                }
                _ => tokens[at].token = Token::CustomBinaryOperator("->".to_owned()),
            },
            _ => {}
        }
    }
}

/// Whether the tokens end in `, x` or `, (x, y)`.
fn follows_parameters(before: &[TokenWithSpan]) -> bool {
    let mut backwards = before.iter().rev().map(|token| &token.token);
    let has_parameters = match backwards.next() {
        Some(Token::Word(_)) => true,
        Some(Token::RParen) => {
            backwards.find(|token| !matches!(token, Token::Word(_) | Token::Comma))
                == Some(&Token::LParen)
        }
        _ => false,
    };
    has_parameters && backwards.next() == Some(&Token::Comma)
}
