//! The meaning of a text, as an embedding model gives it.

/// Kept at one byte for each dimension, which is a quarter of the memory and ranks as well.
#[derive(Debug, Clone, PartialEq)]
pub struct Vector {
    parts: Box<[i8]>,
    length: f32,
}

impl Vector {
    /// Several times the widest model's, and few enough that no sum overflows.
    pub const MAX_DIMENSIONS: usize = 65_536;

    /// `None` if there are no numbers, or too many.
    pub fn new(numbers: &[f32]) -> Option<Self> {
        let largest = numbers.iter().fold(f32::MIN_POSITIVE, |most, it| most.max(it.abs()));
        let scaled = numbers.iter().map(|number| (number / largest * 127.0).round() as i8);
        (1..=Self::MAX_DIMENSIONS).contains(&numbers.len()).then(|| Self::of(scaled.collect()))
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self::of(bytes.iter().map(|byte| byte.cast_signed()).collect())
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.parts.iter().map(|part| part.cast_unsigned()).collect()
    }

    fn of(parts: Box<[i8]>) -> Self {
        Self { length: (dot(&parts, &parts) as f32).sqrt().max(1.0), parts }
    }

    /// The cosine. `None` if the two come from models of different widths.
    pub fn likeness(&self, other: &Self) -> Option<f32> {
        (self.parts.len() == other.parts.len())
            .then(|| dot(&self.parts, &other.parts) as f32 / (self.length * other.length))
    }
}

fn dot(left: &[i8], right: &[i8]) -> i32 {
    left.iter().zip(right).map(|(left, right)| i32::from(*left) * i32::from(*right)).sum()
}

#[cfg(test)]
mod tests {
    use super::Vector;

    #[test]
    fn likeness_is_the_cosine_and_survives_storage() {
        let [east, north_east] = [[0.02, 0.0], [-5.0, 5.0]].map(|it| Vector::new(&it).unwrap());
        let stored = Vector::from_bytes(&north_east.to_bytes());
        assert!((east.likeness(&stored).unwrap() + 0.5_f32.sqrt()).abs() < 1e-3);
        assert_eq!(east.likeness(&Vector::new(&[1.0]).unwrap()), None);
        assert_eq!(Vector::new(&[]), None);
    }
}
