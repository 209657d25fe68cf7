//! Python source as tokens: enough to tell code from strings and comments.

use crate::diagnostic::{Code, Diagnostic, Result};
use crate::manifest::Origin;

/// Python's own limit on nested brackets.
const MAX_DEPTH: usize = 200;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Word<'a> {
    Name(&'a str),
    Number(&'a str),
    Text(String),
    /// An f-string or bytes. The tokens of an f-string's expressions come before it.
    OtherText,
    Mark(char),
    /// The end of a logical line.
    End,
}

#[derive(Debug, Clone)]
pub(super) struct Token<'a> {
    pub(super) word: Word<'a>,
    pub(super) offset: usize,
    /// How many brackets are open around it. A bracket is not inside itself.
    pub(super) depth: usize,
}

pub(super) fn mistake(origin: &Origin, offset: usize, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Code::PythonModel, message)
        .in_file(&*origin.path)
        .at_offset(&origin.text, offset)
}

pub(super) fn read(origin: &Origin) -> Result<Vec<Token<'_>>> {
    let mut lexer = Lexer {
        origin,
        offset: 0,
        open: Vec::new(),
        tokens: Vec::new(),
    };
    while !lexer.rest().is_empty() {
        lexer.token()?;
    }
    if let Some(&(bracket, offset)) = lexer.open.last() {
        return Err(mistake(origin, offset, format!("this '{bracket}' is never closed")).into());
    }
    lexer.push(Word::End, lexer.offset);
    Ok(lexer.tokens)
}

struct Lexer<'a> {
    origin: &'a Origin,
    offset: usize,
    open: Vec<(char, usize)>,
    tokens: Vec<Token<'a>>,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.origin.text[self.offset..]
    }

    fn next(&mut self) -> Option<char> {
        let character = self.rest().chars().next()?;
        self.offset += character.len_utf8();
        Some(character)
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text);
        self.offset += if found { text.len() } else { 0 };
        found
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.find(|it| !belongs(it)).unwrap_or(rest.len());
        self.offset += length;
        &rest[..length]
    }

    fn push(&mut self, word: Word<'a>, offset: usize) {
        let depth = self.open.len();
        self.tokens.push(Token {
            word,
            offset,
            depth,
        });
    }

    fn token(&mut self) -> Result<()> {
        let start = self.offset;
        let digits = self.rest().strip_prefix('.').unwrap_or(self.rest());
        if digits.starts_with(|it: char| it.is_ascii_digit()) {
            self.number(start);
            return Ok(());
        }
        let name = self.take_while(|it| it.is_alphanumeric() || it == '_');
        let is_prefix = name.len() <= 2 && name.chars().all(|it| "rbuftRBUFT".contains(it));
        if is_prefix && self.rest().starts_with(['"', '\'']) {
            return self.text(&name.to_ascii_lowercase(), start);
        }
        if name.is_empty() {
            return self.mark(start);
        }
        self.push(Word::Name(name), start);
        Ok(())
    }

    fn number(&mut self, start: usize) {
        let belongs = |it: char| it.is_ascii_alphanumeric() || it == '_' || it == '.';
        if self.take_while(belongs).ends_with(['e', 'E']) && (self.eat("-") || self.eat("+")) {
            self.take_while(belongs);
        }
        self.push(Word::Number(&self.origin.text[start..self.offset]), start);
    }

    fn mark(&mut self, start: usize) -> Result<()> {
        match self.next().unwrap_or(' ') {
            '#' => _ = self.take_while(|it| it != '\n'),
            '\\' => _ = self.eat("\n") || self.eat("\r\n"),
            '\n' if self.open.is_empty() => self.push(Word::End, start),
            space if space.is_whitespace() => {}
            bracket @ ('(' | '[' | '{') => {
                self.push(Word::Mark(bracket), start);
                self.enter(bracket, start)?;
            }
            bracket @ (')' | ']' | '}') => {
                let opened = self.open.pop().map(|(opened, _)| (opened, bracket));
                if !matches!(opened, Some(('(', ')') | ('[', ']') | ('{', '}'))) {
                    let message = format!("this '{bracket}' closes nothing");
                    return Err(mistake(self.origin, start, message).into());
                }
                self.push(Word::Mark(bracket), start);
            }
            mark => self.push(Word::Mark(mark), start),
        }
        Ok(())
    }

    fn enter(&mut self, bracket: char, offset: usize) -> Result<()> {
        self.open.push((bracket, offset));
        if self.open.len() <= MAX_DEPTH {
            return Ok(());
        }
        let message = format!("brackets are nested more than {MAX_DEPTH} deep");
        Err(mistake(self.origin, offset, message).into())
    }

    fn text(&mut self, prefix: &str, start: usize) -> Result<()> {
        let quotes = ["\"\"\"", "'''", "\"", "'"];
        let quote = quotes.into_iter().find(|it| self.eat(it)).unwrap_or("'");
        let mut text = String::new();
        while !self.eat(quote) {
            match self.next().filter(|it| *it != '\n' || quote.len() == 3) {
                None => return Err(mistake(self.origin, start, "this string never ends").into()),
                Some('\\') if prefix.contains('r') => {
                    text.push('\\');
                    text.extend(self.next());
                }
                Some('\\') => self.escape(&mut text),
                Some('{') if prefix.contains(['f', 't']) => self.expression()?,
                Some('\r') => {}
                Some(character) => text.push(character),
            }
        }
        match prefix.contains(['f', 't', 'b']) {
            true => self.push(Word::OtherText, start),
            false => self.push(Word::Text(text), start),
        }
        Ok(())
    }

    /// The code between an f-string's braces. A format after `:` is read as text again.
    fn expression(&mut self) -> Result<()> {
        self.enter('{', self.offset)?;
        let depth = self.open.len();
        while !self.rest().is_empty() {
            if self.open.len() == depth && (self.eat("}") || self.eat(":")) {
                break;
            }
            self.token()?;
        }
        self.open.pop();
        Ok(())
    }

    fn escape(&mut self, text: &mut String) {
        let (digits, radix) = match self.rest().chars().next() {
            Some('x') => (2, 16),
            Some('u') => (4, 16),
            Some('U') => (8, 16),
            Some('0'..='7') => (3, 8),
            _ => return self.letter_escape(text),
        };
        self.offset += usize::from(radix == 16);
        let code = self.rest().chars().take(digits);
        let code: String = code.take_while(|it| it.is_digit(radix)).collect();
        self.offset += code.len();
        let code = u32::from_str_radix(&code, radix).ok();
        text.extend(code.and_then(char::from_u32));
    }

    fn letter_escape(&mut self, text: &mut String) {
        self.eat("\r");
        match self.next() {
            None | Some('\n') => {}
            Some(letter) => match "abfnrtv\\'\"".find(letter) {
                Some(position) => text.push(b"\x07\x08\x0c\n\r\t\x0b\\'\""[position].into()),
                None => text.extend(['\\', letter]),
            },
        }
    }
}
