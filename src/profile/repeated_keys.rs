//! Splits by a key of which one message may have several values.

use super::{Profile, RowId};
use crate::count::plan::{NO_MATCH, Plan, Split, SplitKind, UNSET};
use crate::schema::{Field, Kind, Scalar};

impl Profile {
    /// Whether the value at `id` may be several names with commas between them, as that of a
    /// repeated field or a trace's category is.
    pub(super) fn may_be_group(&self, id: RowId, plan: Option<&Plan>) -> bool {
        let field = self.split_of(id, plan).and_then(|split| split.key.field());
        self.is_category(id) || field.is_some_and(|field| field.repeated)
    }

    /// Whether a message in the row `id` may have other values of the key than the row shows. The
    /// key `Order.items.sku` gives an order the value of its last item, and `Order.tags~^a(.)` gives
    /// it the first match among its tags.
    pub(super) fn may_hide_values(&self, id: RowId, plan: Option<&Plan>) -> bool {
        let Some(split) = self.split_of(id, plan) else { return false };
        if self.rows[id].has_value(UNSET) || self.is_category(id) {
            return false;
        }
        let mut lists = Vec::from_iter(split.key.lists_on_the_way());
        // Under `(no match)`, the regular expression has been tried on every tag.
        if split.regex.is_some()
            && !self.rows[id].has_value(NO_MATCH)
            && let Some(field) = split.key.field()
            && field.repeated
        {
            lists.push(field);
        }
        lists.into_iter().any(|list| !self.has_one_each(id, list))
    }

    /// Whether each message in the row `id` has exactly one element of `list`. It has at least one,
    /// since it has a value.
    fn has_one_each(&self, id: RowId, list: &Field) -> bool {
        // Numbers may be packed, and a row counts a packed run as one.
        if !matches!(list.kind, Kind::Message(_) | Kind::Scalar(Scalar::String | Scalar::Bytes)) {
            return false;
        }
        let mut elements = 0;
        for below in id + 1..self.rows[id].end {
            let row = &self.rows[below];
            let is_list = |field: &Field| field.name == list.name && field.owner == list.owner;
            if !row.is_value() && row.field().is_some_and(|field| is_list(field)) {
                elements += row.count;
            }
        }
        elements == self.rows[id].count
    }

    /// The split that `id` is a value of, if a key of the user's has asked for it.
    fn split_of<'p>(&self, id: RowId, plan: Option<&'p Plan>) -> Option<&'p Split> {
        let plan = plan?;
        let key = self.key_of(id)?;
        let message = plan.definitions.message_named(&self.rows[id].type_name);
        plan.splits_of(message).iter().find(|split| match split.kind {
            SplitKind::Requested(index) => plan.requests[index].name == key,
            SplitKind::Any | SplitKind::MessageSetItem(_) => false,
        })
    }
}
