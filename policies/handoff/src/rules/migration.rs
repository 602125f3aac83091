//! `migration`: a migration file, or a change to a database's schema wherever it is written.

use std::collections::BTreeSet;

use super::Finding;
use crate::file::{File, Row};
use crate::sql::{self, Effect};
use crate::text::{has_any, squeeze};
use crate::words::{Terms, among, mentions};

pub fn find(file: &File<'_>) -> Option<Finding> {
    if !file.is_product() {
        return None;
    }
    if is_migration(file) {
        let verb = match file.facts.status.as_str() {
            "added" => "adds",
            "deleted" => "deletes",
            _ => "edits",
        };
        return Some(Finding::new(file, file.first_change()?, format!("{verb} a migration or schema file")));
    }
    let is_sql = file.path.extension == "sql";
    if !is_sql && !file.is_code() && file.path.extension != "sh" {
        return None;
    }
    for edit in &file.edits {
        if let Some(row) =
            edit.rows().next().filter(|_| mentions!(edit.holders(), "migrations migrateschema upgradeschema"))
        {
            return Some(Finding::at(file, row, "changes a list of migrations"));
        }
        let [old, new] = [&edit.removed, &edit.added].map(|rows| {
            let schema = rows.iter().filter(|row| {
                has_ddl(row, is_sql)
                    || is_model_column(row)
                    || is_schema_call(row)
                    || is_in_table(row, is_sql)
            });
            schema.map(|row| (definition(row), row)).collect::<Vec<_>>()
        });
        for (rows, others) in [(&new, &old), (&old, &new)] {
            let kept: BTreeSet<&String> = others.iter().map(|(text, _)| text).collect();
            if let Some((_, row)) = rows.iter().find(|(text, _)| !kept.contains(text)) {
                return Some(Finding::at(file, row, "changes a database's schema"));
            }
        }
    }
    None
}

fn is_migration(file: &File<'_>) -> bool {
    let path = &file.path;
    let is_numbered = path.name.trim_start_matches(['v', 'm']).starts_with(|c: char| c.is_ascii_digit());
    let in_folder = path.folders().any(|folder| among!(folder, "migrations alembic"))
        || (is_numbered || path.extension == "sql")
            && path.folders().any(|folder| among!(folder, "migrate migration flyway liquibase"));
    in_folder
        || path.stem() == "migrations"
        || path.extension == "prisma"
        || among!(&path.name, "schema.sql structure.sql schema.rb")
        || path.extension == "sql"
            && (mentions!(path.terms, "up down migration") || is_numbered && path.name.contains("__"))
}

/// The part of a row that the database sees.
fn definition(row: &Row<'_>) -> String {
    let statements: String = row.strings.iter().copied().filter(|text| defines(text, false)).collect();
    squeeze(if statements.is_empty() { row.code } else { &statements })
}

fn defines(text: &str, is_sql: bool) -> bool {
    sql::effects(text, is_sql).any(|effect| effect != Effect::Empties)
}

fn has_ddl(row: &Row<'_>, is_sql: bool) -> bool {
    let may = |terms: &Terms| mentions!(terms, "create alter drop rename");
    // A string of several lines has no closing quote on its first.
    let opened = row.code.rsplit(['"', '`']).next().unwrap_or_default();
    may(&row.prose) && row.strings.iter().any(|text| defines(text, false))
        || may(&row.names) && (defines(row.code, is_sql) || defines(opened, is_sql))
}

/// Whether the row is one of the lines of a `CREATE TABLE` or `ALTER TABLE`.
fn is_in_table(row: &Row<'_>, is_sql: bool) -> bool {
    let is_column = |terms: &Terms| {
        mentions!(
            terms,
            "integer int bigint smallint serial text varchar char real numeric decimal boolean blob date \
                          timestamp timestamptz uuid jsonb primary foreign references unique constraint column"
        )
    };
    if !is_sql && !is_column(&row.names) && !is_column(&row.prose) {
        return false;
    }
    let opens = |line: &str| {
        let line = line.trim_end_matches(['"', '\'', '+', ' ', '\\']);
        let statement = line.rsplit(['"', '\'', '`']).next().unwrap_or_default();
        let is_open = statement.ends_with(['(', ',']) || !statement.contains(['(', ';']);
        is_open && defines(statement, is_sql)
    };
    let joined_strings = || {
        let lines = (0..40)
            .map(|up| row.source.line(row.number.saturating_sub(up)).trim_start_matches([' ', '\t', '+']));
        lines.take_while(|line| line.starts_with(['"', '\'']) && !line.ends_with(','))
    };
    let header = row.source.headers(row.number).next();
    header.is_some_and(|(_, line)| opens(line))
        || opens(row.source.line(row.number.saturating_sub(1)))
        || joined_strings().any(opens)
}

/// A column of an ORM's model: Django, SQLAlchemy, TypeORM, Sequelize or GORM.
fn is_model_column(row: &Row<'_>) -> bool {
    if !mentions!(row.names, "models column datatypes") && !mentions!(row.prose, "gorm") {
        return false;
    }
    let django = row.bare.split_once("= models.").and_then(|(_, call)| call.split_once('('));
    // Tables in terminals have columns too, but with no SQL type.
    let is_typed =
        mentions!(row.names, "integer string text boolean datetime date numeric float foreignkey primarykey");
    django.is_some_and(|(class, _)| class.ends_with("Field") || class == "ForeignKey")
        || is_typed && has_any(&row.bare, &["= Column(", ".Column("])
        || has_any(row.code, &["mapped_column(", "@Column(", "type: DataTypes.", "gorm:\""])
}

fn is_schema_call(row: &Row<'_>) -> bool {
    let alters = mentions!(
        row.names,
        "createtable altertable droptable renametable addcolumn dropcolumn altercolumn renamecolumn"
    ) && mentions!(row.names, "op schema queryinterface migrator queryrunner");
    let is_number = |value: &str| value.trim_matches([' ', ';']).parse::<u32>().is_ok();
    let sets_version = mentions!(row.names, "schemaversion dbversion")
        && row.bare.split_once(" = ").is_some_and(|(_, value)| is_number(value));
    alters
        || sets_version
        || mentions!(row.prose, "pragmauserversion") && row.strings.iter().any(|text| text.contains('='))
}
