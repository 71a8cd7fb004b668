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
    let (group, version) = api_version.split_once('/').unwrap_or(("core", api_version));
    if group == "meta.k8s.io" || (group == "core" && kind == "Status") {
        return format!("k8s.io.apimachinery.pkg.apis.meta.{version}.{kind}");
    }
    format!("k8s.io.api.{group}.{version}.{kind}")
}
