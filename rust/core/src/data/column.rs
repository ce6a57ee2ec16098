//! One column's cells, in whatever number type and stride the caller holds them.

use ndarray::{ArrayBase, Ix1, ViewRepr};

/// An `ndarray::ArrayView1`, spelled out so that its lifetime can shorten.
pub type Cells<'a, T> = ArrayBase<ViewRepr<&'a T>, Ix1, T>;

/// A number type that a column can be stored in.
pub trait Cell: Copy + Send + Sync + 'static {
    /// The cell as the `f64` that it is compared as.
    fn number(self) -> f64;

    /// Wraps cells of this type as a column.
    fn column(cells: Cells<'_, Self>) -> Column<'_>;
}

/// A column that stores only some cells. The others are 0.
#[derive(Debug, Clone, Copy)]
pub struct Sparse<'a> {
    /// The rows that are stored, strictly rising.
    pub rows: &'a [u32],
    /// The cell of each of those rows.
    pub values: &'a [f64],
}

impl Sparse<'_> {
    /// The cell of one row.
    pub fn get(&self, row: usize) -> f64 {
        self.rows.binary_search(&(row as u32)).map_or(0.0, |at| self.values[at])
    }
}

macro_rules! columns {
    ($($variant:ident $cell:ty),+) => {
        /// A borrowed column. NaN is a missing cell.
        #[derive(Debug, Clone, Copy)]
        pub enum Column<'a> {
            $(#[doc = concat!("`", stringify!($cell), "` cells.")] $variant(Cells<'a, $cell>),)+
            /// Mostly zeros.
            Sparse(Sparse<'a>),
            /// Missing in every row; it stands in for a column that a tree does not use.
            Absent,
        }

        $(impl Cell for $cell {
            #[inline(always)]
            fn number(self) -> f64 {
                self as f64
            }

            fn column(cells: Cells<'_, Self>) -> Column<'_> {
                Column::$variant(cells)
            }
        })+
    };
}
columns!(F32 f32, F64 f64, I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64);

/// Evaluates `$dense` with `$cells` bound to a column's typed view, compiled once per number type, or
/// `$other` if the column is sparse or absent.
macro_rules! with_cells {
    ($column:expr, $cells:ident => $dense:expr, else $other:expr) => {{
        use $crate::data::Column;
        match $column {
            Column::F32($cells) => $dense,
            Column::F64($cells) => $dense,
            Column::I8($cells) => $dense,
            Column::I16($cells) => $dense,
            Column::I32($cells) => $dense,
            Column::I64($cells) => $dense,
            Column::U8($cells) => $dense,
            Column::U16($cells) => $dense,
            Column::U32($cells) => $dense,
            Column::U64($cells) => $dense,
            Column::Sparse(_) | Column::Absent => $other,
        }
    }};
}
pub(crate) use with_cells;

impl Column<'_> {
    /// The cell of one row.
    #[inline]
    pub fn get(&self, row: usize) -> f64 {
        with_cells!(self, cells => cells[row].number(), else match self {
            Self::Sparse(sparse) => sparse.get(row),
            _ => f64::NAN,
        })
    }
}

impl<'a, T: Cell> From<&'a [T]> for Column<'a> {
    fn from(cells: &'a [T]) -> Self {
        T::column(cells.into())
    }
}
