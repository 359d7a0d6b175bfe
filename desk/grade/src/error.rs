//! Why a table cannot be graded, or a model cannot be used.

use crate::MIN_ROWS;
use crate::table::MAX_ROWS;
use crate::turbidity::MAX_INPUTS;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Unreadable(#[from] spillwatch_recordings::Error),
    #[error(transparent)]
    Unfit(#[from] spillwatch_fit::Unfit),
    #[error("the table has more than the limit of {MAX_ROWS} rows")]
    TooManyRows,
    #[error(
        "no column is known to hold {role}; say which with --column {role}=NAME. The table has {names:?}"
    )]
    NoColumnFor { role: String, names: Vec<String> },
    #[error("no column is named {name:?}. The table has {names:?}")]
    NoColumnNamed { name: String, names: Vec<String> },
    #[error("both {one:?} and {other:?} may hold {role}; say which with --column {role}=NAME")]
    TwoColumnsFor { role: String, one: String, other: String },
    #[error("two columns are named {0:?}; rename one")]
    RepeatedName(String),
    #[error("the column {0:?} is asked for twice")]
    UsedTwice(String),
    #[error("the column {0:?} holds no possible reading")]
    EmptyColumn(String),
    #[error(
        "line {0}: its year, month and day are not a date; write them as 2014, 3 or March, and 31"
    )]
    BadDate(u64),
    #[error("{0:?} is turbidity or a copy of it, and so cannot be an input to turbidity's class")]
    Leak(String),
    #[error("there are more than the limit of {MAX_INPUTS} inputs")]
    TooManyInputs,
    #[error("{found} {what} can be learned from, and it takes {MIN_ROWS}")]
    TooFew { found: usize, what: &'static str },
    #[error("every row is in the class {0:?}, so there is nothing to learn")]
    OneClass(String),
    #[error(
        "a split by {by} needs at least 2 different {by}s, and the rows to be split have {found}; give the table a {by} column, or choose another split with --by"
    )]
    CannotSplit { by: &'static str, found: usize },
    #[error("a forecast needs a column of dates, or one named `year`")]
    NoDates,
}
