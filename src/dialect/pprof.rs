//! Profiles in pprof's format.

use super::Dialect;

pub const DIALECT: Dialect = Dialect { roots: &["perftools.profiles.Profile"], ..Dialect::PLAIN };
