//! Output on its way to Python. It may be large, so a lack of memory for it is an error.

use std::io::{self, Write};

use protoprofile::require_memory;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use serde::{Serialize, Serializer};

use crate::refusal::Result;

#[derive(Default)]
pub struct Buffer(Vec<u8>);

impl Buffer {
    /// The `items` as a list in JSON.
    pub fn json_of(items: impl IntoIterator<Item = impl Serialize>) -> Result<Self> {
        let mut buffer = Self::default();
        serde_json::Serializer::new(&mut buffer).collect_seq(items).map_err(io::Error::from)?;
        Ok(buffer)
    }
}

impl Write for Buffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        const FIRST_BYTES: usize = 16 << 10;
        let needed = self.0.len() + bytes.len();
        if needed > self.0.capacity() {
            let more = needed.max(FIRST_BYTES);
            require_memory(more)?;
            self.0.try_reserve_exact(more)?;
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl<'py> IntoPyObject<'py> for Buffer {
    type Target = PyBytes;
    type Output = Bound<'py, PyBytes>;
    type Error = PyErr;

    /// Raises `MemoryError` if memory runs out. PyO3's usual conversion would panic.
    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        PyBytes::new_with(py, self.0.len(), |bytes| {
            bytes.copy_from_slice(&self.0);
            Ok(())
        })
    }
}
