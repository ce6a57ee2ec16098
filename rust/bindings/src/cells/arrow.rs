//! Borrows a column of strings from pandas, Polars or PyArrow through Arrow's C stream interface.
//!
//! The three structs are that interface's stable ABI. Its contract is the safety argument throughout: a
//! struct whose `release` is set is live, and its buffers are as long as its format and length imply.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::zeroed;

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use super::GAP;
use super::dictionary::Dictionary;

#[repr(C)]
struct ArrowSchema {
    format: *const c_char,
    _name_and_metadata: [*const c_char; 2],
    _flags_and_child_count: [i64; 2],
    _children_and_dictionary: [*mut c_void; 2],
    release: Option<unsafe extern "C" fn(*mut Self)>,
    _private: *mut c_void,
}

#[repr(C)]
struct ArrowArray {
    length: i64,
    null_count: i64,
    offset: i64,
    buffer_count: i64,
    _child_count: i64,
    buffers: *const *const c_void,
    _children_and_dictionary: [*mut c_void; 2],
    release: Option<unsafe extern "C" fn(*mut Self)>,
    _private: *mut c_void,
}

#[repr(C)]
struct ArrowArrayStream {
    get_schema: unsafe extern "C" fn(*mut Self, *mut ArrowSchema) -> c_int,
    get_next: unsafe extern "C" fn(*mut Self, *mut ArrowArray) -> c_int,
    _get_last_error_release_and_private: [*mut c_void; 3],
}

macro_rules! release_on_drop {
    ($($owned:ty),+) => {$(
        impl Drop for $owned {
            fn drop(&mut self) {
                if let Some(release) = self.release {
                    // SAFETY: the struct is live, and this is its only owner.
                    unsafe { release(self) }
                }
            }
        }
    )+};
}
release_on_drop!(ArrowSchema, ArrowArray);

impl ArrowArray {
    /// # Safety
    /// The array's format must give it a buffer `index` of at least `length` items of `T`, a plain integer
    /// type or an array of bytes.
    unsafe fn buffer<T>(&self, index: usize, length: usize) -> &[T] {
        // SAFETY: by the caller's promise. An empty buffer may be a null pointer.
        unsafe {
            let start = (*self.buffers.add(index)).cast::<T>();
            if start.is_null() { &[] } else { std::slice::from_raw_parts(start, length) }
        }
    }
}

enum Format {
    Narrow,
    Wide,
    Views,
}

/// The arrays of one column, released when dropped.
pub struct Strings(Format, Vec<ArrowArray>);

impl Strings {
    pub fn import(column: &Bound<'_, PyAny>) -> PyResult<Self> {
        let capsule = column.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
        let stream =
            capsule.pointer_checked(Some(c"arrow_array_stream"))?.cast::<ArrowArrayStream>().as_ptr();
        let check = |status| match status {
            0 => Ok(()),
            _ => Err(PyValueError::new_err(format!("the column's Arrow stream failed with code {status}"))),
        };
        // SAFETY: a new capsule of that name holds a live stream, which it releases itself. All zeros is a
        // released schema or array for the stream to fill, and those outlive the stream.
        unsafe {
            let mut schema: ArrowSchema = zeroed();
            check(((*stream).get_schema)(stream, &mut schema))?;
            let format = match CStr::from_ptr(schema.format).to_bytes() {
                b"u" => Format::Narrow,
                b"U" => Format::Wide,
                b"vu" => Format::Views,
                _ => return Err(PyTypeError::new_err("expected a column of strings")),
            };
            let mut arrays = Vec::new();
            loop {
                let mut array: ArrowArray = zeroed();
                check(((*stream).get_next)(stream, &mut array))?;
                if array.release.is_none() {
                    return Ok(Self(format, arrays));
                }
                arrays.push(array);
            }
        }
    }

    pub fn chunks(&self) -> Vec<Chunk<'_>> {
        self.1.iter().filter(|array| array.length > 0).map(|array| self.chunk(array)).collect()
    }

    fn chunk<'a>(&self, array: &'a ArrowArray) -> Chunk<'a> {
        let (first, end) = (array.offset as usize, (array.offset + array.length) as usize);
        // SAFETY: these are the buffers that Arrow specifies for each format. Numbers are taken as bytes,
        // since the interface does not promise alignment.
        unsafe {
            let layout = match self.0 {
                Format::Narrow => {
                    let ends = array.buffer(1, end + 1);
                    Layout::Narrow(ends, array.buffer(2, u32::from_ne_bytes(ends[end]) as usize))
                }
                Format::Wide => {
                    let ends = array.buffer(1, end + 1);
                    Layout::Wide(ends, array.buffer(2, u64::from_ne_bytes(ends[end]) as usize))
                }
                Format::Views => {
                    let last = array.buffer_count as usize - 1;
                    let sizes = array.buffer(last, last - 2).iter().map(|&size| u64::from_ne_bytes(size));
                    let texts = sizes.enumerate().map(|(at, size)| array.buffer(2 + at, size as usize));
                    Layout::Views(array.buffer(1, end), texts.collect())
                }
            };
            let known = if array.null_count == 0 { &[] } else { array.buffer(0, end.div_ceil(8)) };
            Chunk { first, end, known, layout }
        }
    }
}

enum Layout<'a> {
    Narrow(&'a [[u8; 4]], &'a [u8]),
    Wide(&'a [[u8; 8]], &'a [u8]),
    /// A view is a length, then up to 12 bytes of text, or else a prefix, a buffer and a start in it.
    Views(&'a [[u8; 16]], Vec<&'a [u8]>),
}

/// Some consecutive rows of a column.
pub struct Chunk<'a> {
    first: usize,
    end: usize,
    /// A bit per row, or nothing if there are no gaps.
    known: &'a [u8],
    layout: Layout<'a>,
}

impl<'a> Chunk<'a> {
    pub fn rows(&self) -> usize {
        self.end - self.first
    }

    /// The length of the longest of some strings spread through the chunk.
    pub fn usual_length(&self) -> usize {
        let length = |row: usize| match self.layout {
            Layout::Narrow(ends, _) => {
                (u32::from_ne_bytes(ends[row + 1]) - u32::from_ne_bytes(ends[row])) as usize
            }
            Layout::Wide(ends, _) => {
                (u64::from_ne_bytes(ends[row + 1]) - u64::from_ne_bytes(ends[row])) as usize
            }
            Layout::Views(views, _) => u32::from_ne_bytes(views[row].as_chunks().0[0]) as usize,
        };
        (self.first..self.end).step_by(self.rows() / 64 + 1).map(length).max().unwrap_or_default()
    }

    /// Appends the code of each row.
    pub fn code<const WORDS: usize>(&self, dictionary: &mut Dictionary<'a, WORDS>, codes: &mut Vec<i32>) {
        match self.layout {
            Layout::Narrow(ends, text) => self.code_by(dictionary, codes, |row| {
                let start = u32::from_ne_bytes(ends[row]) as usize;
                let end = u32::from_ne_bytes(ends[row + 1]) as usize;
                (&text[start..], end - start)
            }),
            Layout::Wide(ends, text) => self.code_by(dictionary, codes, |row| {
                let start = u64::from_ne_bytes(ends[row]) as usize;
                let end = u64::from_ne_bytes(ends[row + 1]) as usize;
                (&text[start..], end - start)
            }),
            Layout::Views(views, ref texts) => self.code_by(dictionary, codes, |row| {
                let field = |at: usize| u32::from_ne_bytes(views[row].as_chunks().0[at]) as usize;
                let inline = (views.as_flattened(), row * 16 + 4);
                let apart = (texts.get(field(2)).copied().unwrap_or_default(), field(3));
                let (buffer, start) = std::hint::select_unpredictable(field(0) <= 12, inline, apart);
                (&buffer[start..], field(0))
            }),
        }
    }

    #[inline(never)]
    fn code_by<const WORDS: usize>(
        &self,
        dictionary: &mut Dictionary<'a, WORDS>,
        codes: &mut Vec<i32>,
        locate: impl Fn(usize) -> (&'a [u8], usize),
    ) {
        let done = codes.len();
        codes.resize(done + self.rows(), GAP);
        for (code, row) in codes[done..].iter_mut().zip(self.first..) {
            if self.known.is_empty() || self.known[row / 8] >> (row % 8) & 1 == 1 {
                let (buffer, length) = locate(row);
                *code = dictionary.code(buffer, length);
            }
        }
    }
}
