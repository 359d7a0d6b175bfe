//! Short forms for the few ways in which SQLite is asked.

use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{Connection, Error, Params, Result, Row, ToSql};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// A value that is stored as JSON.
pub struct Json<T>(pub T);

pub trait Sql {
    /// Gives the number of rows that it changed.
    fn run(&self, sql: &str, params: impl Params) -> Result<usize>;

    /// Each as a tuple.
    fn rows<T>(&self, sql: &str, params: impl Params) -> Result<Vec<T>>
    where
        T: for<'a> TryFrom<&'a Row<'a>, Error = Error>;

    fn column<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        Ok(self.rows::<(T,)>(sql, params)?.into_iter().map(|(value,)| value).collect())
    }

    /// For a query that always gives a row.
    fn value<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<T> {
        self.column(sql, params)?.pop().ok_or(Error::QueryReturnedNoRows)
    }

    fn bodies<T: DeserializeOwned>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        Ok(self.column(sql, params)?.into_iter().map(|Json(body)| body).collect())
    }

    fn body<T: DeserializeOwned>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        Ok(self.bodies(sql, params)?.pop())
    }
}

impl Sql for Connection {
    fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        self.prepare_cached(sql)?.execute(params)
    }

    fn rows<T>(&self, sql: &str, params: impl Params) -> Result<Vec<T>>
    where
        T: for<'a> TryFrom<&'a Row<'a>, Error = Error>,
    {
        self.prepare_cached(sql)?.query_map(params, |row| T::try_from(row))?.collect()
    }
}

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, place: Assign) -> Result<()> {
        let text = serde_json::to_string(&self.0);
        text.map_err(|error| Error::ToSqlConversionFailure(error.into()))?.into_sql(place)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Self).map_err(FromSqlError::other)
    }
}
