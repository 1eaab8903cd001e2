//! Large zeroed buffers on huge pages, which are quicker to fill and to stream through.

use bytemuck::Pod;
use memmap2::MmapMut;

use crate::local::error::{LocalError, Result};

const HUGE_PAGE: usize = 2 << 20;

pub(super) struct Buffer {
    map: MmapMut,
    bytes: usize,
}

impl Buffer {
    pub fn zeroed(bytes: usize) -> Result<Self> {
        // Linux aligns a mapping to huge pages when its length is a multiple of them.
        let length = if bytes < HUGE_PAGE / 2 { bytes } else { bytes.next_multiple_of(HUGE_PAGE) };
        let map = MmapMut::map_anon(length)
            .map_err(|error| LocalError::Compute(format!("cannot allocate {} MB: {error}", bytes >> 20)))?;
        // Only a hint: the buffer works the same where it is declined.
        #[cfg(target_os = "linux")]
        map.advise(memmap2::Advice::HugePage).ok();
        Ok(Self { map, bytes })
    }

    pub fn values<T: Pod>(&self) -> &[T] {
        bytemuck::cast_slice(&self.map[..self.bytes])
    }

    pub fn values_mut<T: Pod>(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.map[..self.bytes])
    }
}
