//! Schemas from the descriptors of prost-reflect.

use prost_reflect::{DescriptorPool, MessageDescriptor};

use super::Schema;
use crate::base::error::{Error, Result};

/// The types of a pool, which must not be empty.
impl TryFrom<&DescriptorPool> for Schema {
    type Error = Error;

    fn try_from(pool: &DescriptorPool) -> Result<Self> {
        let mut schema = Self::new();
        schema.add_descriptor_set(&pool.encode_to_vec())?;
        Ok(schema)
    }
}

/// The types of a message's pool. A new [`Profiler`](crate::Profiler) has that message as its root
/// type.
impl TryFrom<&MessageDescriptor> for Schema {
    type Error = Error;

    fn try_from(message: &MessageDescriptor) -> Result<Self> {
        let root_type = Some(message.full_name().to_owned());
        Ok(Self { root_type, ..Self::try_from(message.parent_pool())? })
    }
}
