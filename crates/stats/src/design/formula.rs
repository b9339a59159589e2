//! A recursive-descent parser for R's formula notation for fixed effects.
//!
//! ```text
//! sum         = ["-"] product {("+" | "-") product}
//! product     = interaction {("*" | "/") interaction}
//! interaction = power {":" power}
//! power       = atom ["^" integer]
//! atom        = "(" sum ")" | "0" | "1" | name | function "(" name ")"
//! ```

use super::error::DesignError;
use super::term::{Term, iter_variables, merge_terms};

const MAX_LENGTH: usize = 2000;
const MAX_VARIABLES: usize = Term::BITS as usize;
const MAX_TERMS: usize = 256;
const MAX_DEPTH: usize = 32;
const RANDOM_EFFECT_ERROR: &str = "random effects are not supported; for paired samples, add the column as a term";

/// The type that a formula declares for a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VariableType {
    /// A bare name: the type is inferred from the column's values.
    Inferred,
    /// `factor(x)`
    Factor,
    /// `numeric(x)`
    Numeric,
}

/// A column that a formula refers to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FormulaVariable {
    /// The column name as written.
    pub name: String,
    /// The declared type.
    pub declared_type: VariableType,
}

/// A parsed formula. It always has an intercept.
#[derive(Clone, Debug)]
pub struct Formula {
    variables: Vec<FormulaVariable>,
    /// In the order written; never empty.
    pub(super) terms: Vec<Term>,
}

impl Formula {
    /// Parses text such as `~ donor + condition`.
    pub fn parse(text: &str) -> Result<Self, DesignError> {
        if text.chars().nth(MAX_LENGTH).is_some() {
            let prefix: String = text.chars().take(40).collect();
            let reason = format!("it is longer than {MAX_LENGTH} characters");
            return Err(DesignError::Syntax { formula: prefix + "…", reason });
        }
        let input = text.trim();
        let mut parser = Parser { input: input.strip_prefix('~').unwrap_or(input), variables: Vec::new(), depth: 0 };
        let terms = parser.parse_sum().and_then(|terms| match parser.input.trim() {
            "" if terms.is_empty() => Err("it has no term to test".to_owned()),
            "" => Ok(terms),
            trailing if trailing.starts_with('|') => Err(RANDOM_EFFECT_ERROR.to_owned()),
            trailing => Err(format!("`{trailing}` is unexpected; enclose a name with spaces in `backticks`")),
        });
        match terms {
            Ok(terms) => Ok(Self { variables: parser.variables, terms }),
            Err(reason) => Err(DesignError::Syntax { formula: text.to_owned(), reason }),
        }
    }

    /// The columns that the formula refers to, in order of first appearance.
    pub fn variables(&self) -> &[FormulaVariable] {
        &self.variables
    }

    /// Returns the indices of the variables in the tested term, which is the last one written.
    pub fn iter_tested_variables(&self) -> impl Iterator<Item = usize> + use<> {
        iter_variables(self.terms[self.terms.len() - 1])
    }
}

/// A list of terms, or the reason for a syntax error.
type TermsResult = Result<Vec<Term>, String>;

fn deduplicate_terms(terms: impl IntoIterator<Item = Term>) -> TermsResult {
    let mut distinct = Vec::new();
    for term in terms {
        if !distinct.contains(&term) {
            distinct.push(term);
        }
        if distinct.len() > MAX_TERMS {
            return Err(format!("it has more than {MAX_TERMS} terms"));
        }
    }
    Ok(distinct)
}

/// Expands `left:right`.
fn expand_interaction(left: &[Term], right: &[Term]) -> TermsResult {
    deduplicate_terms(left.iter().flat_map(|a| right.iter().map(move |b| a | b)))
}

/// Expands `left * right`.
fn expand_crossing(left: &[Term], right: &[Term]) -> TermsResult {
    deduplicate_terms([left, right, &expand_interaction(left, right)?].concat())
}

struct Parser<'a> {
    /// The text that is not yet consumed.
    input: &'a str,
    variables: Vec<FormulaVariable>,
    depth: usize,
}

impl<'a> Parser<'a> {
    /// Consumes `symbol` and returns true if it is the next token.
    fn consume_symbol(&mut self, symbol: char) -> bool {
        let Some(remainder) = self.input.trim_start().strip_prefix(symbol) else { return false };
        self.input = remainder;
        true
    }

    fn expect_closing_parenthesis(&mut self) -> Result<(), String> {
        if self.consume_symbol('|') {
            return Err(RANDOM_EFFECT_ERROR.to_owned());
        }
        if self.consume_symbol(')') { Ok(()) } else { Err("a `)` is missing".to_owned()) }
    }

    fn parse_sum(&mut self) -> TermsResult {
        let mut terms = Vec::new();
        let mut is_subtracted = self.consume_symbol('-');
        loop {
            let operand = self.parse_product()?;
            if is_subtracted {
                terms.retain(|term| !operand.contains(term));
            } else {
                terms = deduplicate_terms([terms, operand].concat())?;
            }
            is_subtracted = self.consume_symbol('-');
            if !is_subtracted && !self.consume_symbol('+') {
                return Ok(terms);
            }
        }
    }

    fn parse_product(&mut self) -> TermsResult {
        let mut terms = self.parse_interaction()?;
        loop {
            if self.consume_symbol('*') {
                terms = expand_crossing(&terms, &self.parse_interaction()?)?;
            } else if self.consume_symbol('/') {
                let nested = expand_interaction(&[merge_terms(terms.iter().copied())], &self.parse_interaction()?)?;
                terms = deduplicate_terms([terms, nested].concat())?;
            } else {
                return Ok(terms);
            }
        }
    }

    fn parse_interaction(&mut self) -> TermsResult {
        let mut terms = self.parse_power()?;
        while self.consume_symbol(':') {
            terms = expand_interaction(&terms, &self.parse_power()?)?;
        }
        Ok(terms)
    }

    fn parse_power(&mut self) -> TermsResult {
        let base = self.parse_atom()?;
        if !self.consume_symbol('^') {
            return Ok(base);
        }
        let token = self.parse_name()?;
        let exponent: usize = token.parse().map_err(|_| format!("the exponent `{token}` is not an integer"))?;
        (1..exponent.min(MAX_VARIABLES)).try_fold(base.clone(), |terms, _| expand_crossing(&terms, &base))
    }

    fn parse_atom(&mut self) -> TermsResult {
        if self.consume_symbol('(') {
            self.depth += 1;
            if self.depth > MAX_DEPTH {
                return Err(format!("its parentheses nest more than {MAX_DEPTH} deep"));
            }
            let terms = self.parse_sum()?;
            self.depth -= 1;
            return self.expect_closing_parenthesis().map(|()| terms);
        }
        let name = self.parse_name()?;
        if name == "0" || name == "1" {
            return Ok(Vec::new());
        }
        if !self.consume_symbol('(') {
            return self.register_variable(name, VariableType::Inferred);
        }
        let declared_type = match name {
            "factor" | "as.factor" => VariableType::Factor,
            "numeric" | "as.numeric" => VariableType::Numeric,
            _ => return Err(format!("{name}() is unknown; put its values in a column of the sample sheet")),
        };
        let argument = self.parse_name()?;
        self.expect_closing_parenthesis()?;
        self.register_variable(argument, declared_type)
    }

    fn parse_name(&mut self) -> Result<&'a str, String> {
        let (name, remainder) = if self.consume_symbol('`') {
            self.input.split_once('`').ok_or("a backtick is not closed")?
        } else {
            let text = self.input.trim_start();
            let end = text.find(|character: char| !character.is_alphanumeric() && !matches!(character, '_' | '.'));
            text.split_at(end.unwrap_or(text.len()))
        };
        self.input = remainder;
        match (name, remainder) {
            ("", "") => Err("expected a column name at the end".to_owned()),
            ("", _) => Err(format!("expected a column name before `{remainder}`")),
            _ => Ok(name),
        }
    }

    /// Records a reference to the column `name`, and returns its main-effect term.
    fn register_variable(&mut self, name: &str, declared_type: VariableType) -> TermsResult {
        let index = self.variables.iter().position(|variable| variable.name == name).unwrap_or_else(|| {
            self.variables.push(FormulaVariable { name: name.to_owned(), declared_type });
            self.variables.len() - 1
        });
        if index >= MAX_VARIABLES {
            return Err(format!("it names more than {MAX_VARIABLES} columns"));
        }
        match (self.variables[index].declared_type, declared_type) {
            (_, VariableType::Inferred) => {}
            (VariableType::Inferred, _) => self.variables[index].declared_type = declared_type,
            (previous, _) if previous == declared_type => {}
            _ => return Err(format!("it declares `{name}` both as a factor and as numeric")),
        }
        Ok(vec![1 << index])
    }
}
