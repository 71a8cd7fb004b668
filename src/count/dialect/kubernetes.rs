//! Kubernetes objects. They look too much alike to be told by their fields, so it is the kind in
//! their envelope that names their type.

use super::{Dialect, Hint};

pub static DIALECT: Dialect = Dialect {
    hints: &[
        Hint::by(
            "k8s.io.apimachinery.pkg.apis.meta.v1.ManagedFieldsEntry",
            "Managed fields",
            "See whose",
            "ManagedFieldsEntry.manager",
        ),
        Hint::by("k8s.io.api.core.v1.Container", "Containers", "See which", "Container.name"),
    ],
    type_of_kind: Some(type_of_kind),
    ..Dialect::PLAIN
};

fn type_of_kind(api_version: &str, kind: &str) -> String {
    match (api_version.split_once('/'), kind) {
        (None, "Status") | (Some(("meta.k8s.io", _)), _) => {
            let version = api_version.rsplit('/').next().unwrap_or_default();
            format!("k8s.io.apimachinery.pkg.apis.meta.{version}.{kind}")
        }
        (None, _) => format!("k8s.io.api.core.{api_version}.{kind}"),
        (Some((group, version)), _) => format!("k8s.io.api.{group}.{version}.{kind}"),
    }
}
