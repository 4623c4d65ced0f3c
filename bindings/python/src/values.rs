//! A record's tree as the Python values that fastavro gives.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};
use std::sync::Arc;

use jiff::SignedDuration;
use jiff::civil::{DateTime, date};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString};
use rangeio::apache_avro::Uuid;
use rangeio::{Error, ErrorKind, Result};
use rangeio_avro::internal::{BaseType, Content, Datum, stack};

use crate::errors::carry;

const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);
/// What `date.toordinal` gives for that day.
const EPOCH_ORDINAL: i64 = 719_163;
const MICROS_IN_DAY: i64 = 86_400_000_000;
/// A `timedelta` has no months.
const DAYS_IN_MONTH: u64 = 30;

type Value<'py> = Bound<'py, PyAny>;
/// By the address of a name in the schema.
type ByName<T> = HashMap<usize, T, BuildHasherDefault<AddressHasher>>;

pub(crate) struct Values {
    records: ByName<Arc<Template>>,
    symbols: ByName<Py<PyString>>,
    datetime: Py<PyAny>,
    date_from_ordinal: Py<PyAny>,
    time: Py<PyAny>,
    timedelta: Py<PyAny>,
    utc: Py<PyAny>,
    decimal: Py<PyAny>,
    uuid: Py<PyAny>,
    new_object: Py<PyAny>,
    unknown_safety: Py<PyAny>,
}

/// Copying a dict that has the keys is faster than growing one.
struct Template {
    dict: Py<PyDict>,
    keys: Vec<Py<PyString>>,
}

impl Values {
    pub(crate) fn new(py: Python<'_>) -> PyResult<Self> {
        let times = py.import("datetime")?;
        Ok(Self {
            records: ByName::default(),
            symbols: ByName::default(),
            datetime: times.getattr("datetime")?.unbind(),
            date_from_ordinal: times.getattr("date")?.getattr("fromordinal")?.unbind(),
            time: times.getattr("time")?.unbind(),
            timedelta: times.getattr("timedelta")?.unbind(),
            utc: times.getattr("timezone")?.getattr("utc")?.unbind(),
            decimal: py.import("decimal")?.getattr("Decimal")?.unbind(),
            uuid: py.import("uuid")?.getattr("UUID")?.unbind(),
            new_object: py.get_type::<PyAny>().getattr("__new__")?.unbind(),
            unknown_safety: py.import("uuid")?.getattr("SafeUUID")?.getattr("unknown")?.unbind(),
        })
    }

    /// Another schema may put other names at the same addresses.
    pub(crate) fn forget_names(&mut self) {
        self.records.clear();
        self.symbols.clear();
    }

    #[inline]
    pub(crate) fn of<'py>(&mut self, py: Python<'py>, datum: &Datum<'_>, depth: usize) -> Result<Value<'py>> {
        if let Some(logical) = datum.logical_type()
            && let Some(value) = self.logical(py, logical, datum)?
        {
            return Ok(value);
        }
        Ok(match datum.content {
            Content::Null => py.None().into_bound(py),
            Content::Boolean(value) => PyBool::new(py, value).to_owned().into_any(),
            Content::Whole(value) => PyInt::new(py, value).into_any(),
            Content::Float(value) => PyFloat::new(py, value.into()).into_any(),
            Content::Double(value) => PyFloat::new(py, value).into_any(),
            Content::Bytes(bytes) => PyBytes::new(py, bytes).into_any(),
            Content::Decimal(decimal) => PyBytes::new(py, decimal.bytes).into_any(),
            Content::Text(text) => PyString::new(py, text).into_any(),
            Content::Symbol(_, symbol) => {
                let known = self.symbols.entry(symbol.as_ptr().addr());
                known.or_insert_with(|| PyString::intern(py, symbol).unbind()).bind(py).clone().into_any()
            }
            Content::Children(ref children) => {
                stack::guarded_at(depth + 1, || self.container(py, datum, children, depth + 1))?
            }
        })
    }

    #[inline(never)]
    fn container<'py>(
        &mut self,
        py: Python<'py>,
        datum: &Datum<'_>,
        children: &[Datum<'_>],
        depth: usize,
    ) -> Result<Value<'py>> {
        let carried = |raised| carry(py, raised);
        match datum.base_type() {
            BaseType::Record => {
                let template = self.template(py, children).map_err(carried)?;
                let record = template.dict.bind(py).copy().map_err(carried)?;
                for (key, field) in template.keys.iter().zip(children) {
                    if !matches!(field.content, Content::Null) {
                        let value = self.of(py, field, depth).map_err(|error| error.in_field(field.key))?;
                        record.set_item(key, value).map_err(carried)?;
                    }
                }
                Ok(record.into_any())
            }
            BaseType::Map => {
                let map = PyDict::new(py);
                for entry in children {
                    map.set_item(entry.key, self.of(py, entry, depth)?).map_err(carried)?;
                }
                Ok(map.into_any())
            }
            _ => {
                let mut failure = None;
                let mut item = |item| self.of(py, item, depth).map_err(|error| _ = failure.get_or_insert(error)).ok();
                let list = PyList::new(py, children.iter().map(&mut item)).map_err(carried)?;
                failure.map_or(Ok(list.into_any()), Err)
            }
        }
    }

    fn template(&mut self, py: Python<'_>, fields: &[Datum<'_>]) -> PyResult<Arc<Template>> {
        let address = fields.first().map_or(0, |field| field.key.as_ptr().addr());
        if let Some(known) = self.records.get(&address) {
            return Ok(known.clone());
        }
        let keys = Vec::from_iter(fields.iter().map(|field| PyString::intern(py, field.key).unbind()));
        let dict = PyDict::new(py);
        keys.iter().try_for_each(|key| dict.set_item(key, py.None()))?;
        Ok(self.records.entry(address).or_insert(Arc::new(Template { dict: dict.unbind(), keys })).clone())
    }

    /// `None` for the types that fastavro leaves as they are stored.
    #[inline(never)]
    fn logical<'py>(&self, py: Python<'py>, logical: &str, datum: &Datum<'_>) -> Result<Option<Value<'py>>> {
        let made = match (&datum.content, logical) {
            (&Content::Whole(value), "timestamp-micros") => self.datetime(py, Some(value), true),
            (&Content::Whole(value), "timestamp-millis") => self.datetime(py, value.checked_mul(1000), true),
            (&Content::Whole(value), "local-timestamp-micros") => self.datetime(py, Some(value), false),
            (&Content::Whole(value), "local-timestamp-millis") => self.datetime(py, value.checked_mul(1000), false),
            (&Content::Whole(value), "time-micros") => self.time(py, Some(value)),
            (&Content::Whole(value), "time-millis") => self.time(py, value.checked_mul(1000)),
            (&Content::Whole(days), "date") => Some(self.date_from_ordinal.bind(py).call1((days + EPOCH_ORDINAL,))),
            (Content::Decimal(_), "decimal") => {
                datum.decimal_text().transpose()?.map(|text| self.decimal.bind(py).call1((text,)))
            }
            (&Content::Text(text), "uuid") => Some(self.uuid(py, text)),
            (&Content::Bytes(bytes), "duration") => {
                let (parts, _) = bytes.as_chunks();
                let [months, days, millis] = [0, 1, 2].map(|part| u64::from(u32::from_le_bytes(parts[part])));
                Some(self.timedelta.bind(py).call1((months * DAYS_IN_MONTH + days, 0, 0, millis)))
            }
            _ => return Ok(None),
        };
        match made {
            Some(Ok(value)) => Ok(Some(value)),
            // A UUID is made by Python code, in which a signal's handler may raise anything.
            Some(Err(raised)) if !is_refusal(py, &raised) => Err(carry(py, raised)),
            _ => Err(Error::new(ErrorKind::Unrepresentable, format!("Python has no such {logical}"))
                .with_advice("logical_types=\"ignore\" gives the stored value")),
        }
    }

    /// From the bytes that a `datetime` is pickled as, which is the quickest way that the stable ABI has.
    fn datetime<'py>(&self, py: Python<'py>, micros: Option<i64>, is_utc: bool) -> Option<PyResult<Value<'py>>> {
        let at = EPOCH.checked_add(SignedDuration::from_micros(micros?)).ok().filter(|at| at.year() > 0)?;
        let ([high, low], [_, a, b, c]) = (at.year().to_be_bytes(), (at.subsec_nanosecond() / 1000).to_be_bytes());
        let [month, day, hour, minute, second] =
            [at.month(), at.day(), at.hour(), at.minute(), at.second()].map(|part| part as u8);
        let state = PyBytes::new(py, &[high, low, month, day, hour, minute, second, a, b, c]);
        Some(self.datetime.bind(py).call1((state, is_utc.then_some(&self.utc))))
    }

    /// Sets the two attributes that a `UUID` is pickled as. Its constructor would take longer than the rest of a record.
    fn uuid<'py>(&self, py: Python<'py>, text: &str) -> PyResult<Value<'py>> {
        let Ok(parsed) = Uuid::try_parse(text) else { return self.uuid.bind(py).call1((text,)) };
        let (made, number) = (self.new_object.bind(py).call1((&self.uuid,))?, parsed.as_u128().into_pyobject(py)?);
        for (name, value) in
            [(intern!(py, "int"), number.as_any()), (intern!(py, "is_safe"), self.unknown_safety.bind(py))]
        {
            // SAFETY: all three objects are alive. This is `object.__setattr__`, since the class refuses its own.
            if unsafe { pyo3::ffi::PyObject_GenericSetAttr(made.as_ptr(), name.as_ptr(), value.as_ptr()) } != 0 {
                return Err(PyErr::fetch(py));
            }
        }
        Ok(made)
    }

    fn time<'py>(&self, py: Python<'py>, micros: Option<i64>) -> Option<PyResult<Value<'py>>> {
        let micros = micros.filter(|micros| (0..MICROS_IN_DAY).contains(micros))?;
        let seconds = micros / 1_000_000;
        Some(self.time.bind(py).call1((seconds / 3600, seconds / 60 % 60, seconds % 60, micros % 1_000_000)))
    }
}

fn is_refusal(py: Python<'_>, raised: &PyErr) -> bool {
    use pyo3::exceptions::{PyArithmeticError, PyValueError};
    raised.is_instance_of::<PyValueError>(py) || raised.is_instance_of::<PyArithmeticError>(py)
}

/// No file chooses an address, so one multiplication is enough.
#[derive(Default)]
struct AddressHasher(u64);

impl Hasher for AddressHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_usize(self.0 as usize ^ usize::from(byte)));
    }

    fn write_usize(&mut self, address: usize) {
        self.0 = (address as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(26);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
