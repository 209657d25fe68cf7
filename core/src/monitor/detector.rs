//! Judges one point of a series against a prediction interval from its earlier healthy points.
//!
//! Values are first moved to a scale on which their noise is even. There the forecast is a trend, a
//! season and a level, and the interval's width comes from how well the same model has predicted
//! each healthy point from those before it.

use super::PointVerdict;
use super::forecast::{Forecast, median};

/// After this many days on a new level that is no outage, it becomes the normal one.
const DAYS_TO_SETTLE: usize = 14;
/// A count of zero is an outage before any interval exists, if it has lasted longer than a long
/// weekend and the counts before it were this large.
const SURE_COUNT: f64 = 20.0;
const LONG_WEEKEND: usize = 3;
/// Counts vary by about this share, on top of the noise of counting.
const SPREAD: f64 = 0.08;

/// What kind of number a metric is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Scale {
    Count,
    /// Of the rows of a bucket.
    Share,
    /// Seconds, of which only too many are bad. It holds a quarter of a bucket's.
    Age(f64),
    Amount,
    /// A least or a greatest value, which one row decides.
    Extreme,
}

/// An earlier point.
#[derive(Debug, Clone, Copy)]
pub(super) struct Past {
    /// The number of its bucket.
    pub(super) step: i64,
    pub(super) value: f64,
    pub(super) expected: Option<f64>,
    pub(super) verdict: PointVerdict,
    /// Whether a person has called it normal, or not.
    pub(super) is_normal: Option<bool>,
}

pub(super) struct Judgement {
    pub(super) verdict: PointVerdict,
    /// The least normal value, the expected one and the greatest.
    pub(super) interval: Option<[f64; 3]>,
}

pub(super) struct Detector {
    pub(super) scale: Scale,
    pub(super) steps_a_day: usize,
}

/// What the earlier points and their marks amount to, on the even scale.
#[derive(Default)]
struct Baseline {
    healthy: Vec<(i64, f64)>,
    /// The latest points, if they lay outside the model's interval: each with its distance.
    run: Vec<(i64, f64, f64)>,
    /// A person has said that the run is no new level.
    is_confirmed: bool,
    /// Distances from the forecast that are known to be normal, each with the step at which that lapses.
    allowed: Vec<(i64, f64)>,
    /// Distances that a person has called anomalies.
    refused: Vec<f64>,
}

impl Scale {
    fn even(self, value: f64) -> f64 {
        match self {
            Self::Count => (SPREAD * (value.max(0.0) + 0.375).sqrt()).asinh() * 2.0 / SPREAD,
            Self::Share => value.clamp(0.0, 1.0).sqrt().asin(),
            Self::Age(grace) => (value.max(0.0) + grace).ln(),
            Self::Amount | Self::Extreme => value,
        }
    }

    fn natural(self, even: f64) -> f64 {
        match self {
            Self::Count => {
                (((even.max(0.0) * SPREAD / 2.0).sinh() / SPREAD).powi(2) - 0.375).max(0.0)
            }
            Self::Share => even.clamp(0.0, std::f64::consts::FRAC_PI_2).sin().powi(2),
            Self::Age(grace) => (even.exp() - grace).max(0.0),
            Self::Amount | Self::Extreme => even,
        }
    }

    /// A table has many metrics besides its counts, and some have long tails.
    fn leniency(self) -> f64 {
        match self {
            Self::Count => 1.0,
            Self::Extreme => 2.3,
            _ => 1.2,
        }
    }

    /// A series that has never moved would otherwise be flagged for the least change.
    fn least_noise(self, level: f64, rows: f64) -> f64 {
        match self {
            // Small counts that were steady by chance are not for ever.
            Self::Count if self.natural(level) < 30.0 => 0.8,
            Self::Count => 0.3,
            Self::Share => 0.5 / rows.max(1.0).sqrt(),
            Self::Age(_) => 0.15,
            Self::Amount | Self::Extreme => (level.abs() * 0.002).max(1e-9),
        }
    }
}

impl Detector {
    /// The most healthy points that count.
    pub(super) fn memory(&self) -> usize {
        if self.steps_a_day == 1 {
            56
        } else {
            28 * self.steps_a_day
        }
    }

    /// A whole week must have been seen, or its first weekend would be an anomaly for ever.
    pub(super) fn least_points(&self) -> usize {
        7 * self.steps_a_day
    }

    /// `rows` is the size of the point's bucket.
    pub(super) fn judge(
        &self,
        earlier: &[Past],
        step: i64,
        (value, rows): (f64, f64),
    ) -> Judgement {
        let baseline = self.baseline(earlier);
        if baseline.healthy.len() < self.least_points() {
            return self.while_learning(earlier, value);
        }
        if let Some(counting) = self.as_counter(earlier, step, value) {
            return counting;
        }
        let healthy = &baseline.healthy[baseline.healthy.len().saturating_sub(self.memory())..];
        let forecast = Forecast::new(healthy, step, self.steps_a_day);
        let noise = forecast
            .noise
            .max(self.scale.least_noise(forecast.expected, rows));
        let reach = noise * forecast.deviations * self.scale.leniency();
        let distance = self.scale.even(value) - forecast.expected;

        let mut usual = hull(&forecast.unproven, reach);
        for refused in baseline.refused.iter().filter(|it| it.abs() > noise) {
            usual = [
                usual[0].max(if *refused < 0.0 {
                    refused * 0.9
                } else {
                    f64::MIN
                }),
                usual[1].min(if *refused > 0.0 {
                    refused * 0.9
                } else {
                    f64::MAX
                }),
            ];
        }
        if matches!(self.scale, Scale::Age(_)) {
            usual[0] = f64::MIN;
        }
        let allowed = Vec::from_iter(
            baseline
                .allowed
                .iter()
                .filter(|it| step < it.0)
                .map(|it| it.1),
        );
        let bounds = match hull(&allowed, reach) {
            _ if allowed.is_empty() => usual,
            [low, high] => [low.min(usual[0]), high.max(usual[1])],
        };
        let holds = |[low, high]: [f64; 2]| (low..=high).contains(&distance);
        let alike = baseline
            .run
            .iter()
            .rev()
            .take_while(|it| (it.2 - distance).abs() < 2.0 * reach)
            .count();
        let verdict = match holds(bounds) {
            _ if holds(usual) => PointVerdict::Normal,
            true if alike >= 2 * self.steps_a_day => PointVerdict::NewLevel,
            true => PointVerdict::Tolerated,
            false
                if alike + 1 >= DAYS_TO_SETTLE * self.steps_a_day
                    && !baseline.is_confirmed
                    && self.may_settle(value, forecast.expected) =>
            {
                PointVerdict::NewLevel
            }
            false => PointVerdict::Anomaly,
        };
        let natural = |distance: f64| self.scale.natural(forecast.expected + distance);
        Judgement {
            verdict,
            interval: Some([bounds[0], 0.0, bounds[1]].map(natural)),
        }
    }

    /// A series that only rises, as ids do, strays from any trend. Its steps are what stays alike.
    fn as_counter(&self, earlier: &[Past], step: i64, value: f64) -> Option<Judgement> {
        let latest = &earlier[earlier.len().checked_sub(self.least_points())?..];
        let rise = |(a, b): (&Past, &Past)| (b.value - a.value) / (b.step - a.step) as f64;
        let rises = Vec::from_iter(latest.iter().zip(&latest[1..]).map(rise));
        let last = latest.last()?;
        let ahead = |rise: f64| last.value + rise * (step - last.step) as f64;
        let most = ahead(3.0 * rises.iter().copied().fold(0.0, f64::max));
        let counts = matches!(self.scale, Scale::Amount | Scale::Extreme)
            && rises.iter().all(|it| *it > 0.0);
        (counts && last.value < value && value <= most).then(|| Judgement {
            verdict: PointVerdict::Normal,
            interval: Some([last.value, ahead(median(rises.iter().copied())), most]),
        })
    }

    /// An outage never becomes the baseline: not half of a value gone, more NULLs, or staler rows.
    fn may_settle(&self, value: f64, expected: f64) -> bool {
        let expected = self.scale.natural(expected);
        match self.scale {
            Scale::Share | Scale::Age(_) => value < expected,
            _ => value.abs() > expected.abs() / 2.0,
        }
    }

    fn while_learning(&self, earlier: &[Past], value: f64) -> Judgement {
        let zeros = earlier
            .iter()
            .rev()
            .take_while(|it| it.value == 0.0 && it.is_normal != Some(true))
            .count();
        let usual = median(earlier.iter().map(|it| it.value).filter(|it| *it > 0.0));
        let is_outage = self.scale == Scale::Count
            && value == 0.0
            && zeros >= LONG_WEEKEND * self.steps_a_day
            && usual >= SURE_COUNT;
        match is_outage {
            true => Judgement {
                verdict: PointVerdict::Anomaly,
                interval: Some([1.0, usual, 10.0 * usual]),
            },
            false => Judgement {
                verdict: PointVerdict::Learning,
                interval: None,
            },
        }
    }

    /// Leaves out an outage that began before anything could be judged: empty buckets that have not
    /// ended yet, or that lasted longer than a long weekend in a series that had been steady.
    fn without_early_outages<'p>(&self, earlier: &'p [Past]) -> Vec<&'p Past> {
        let unjudged = earlier
            .iter()
            .filter(|it| it.verdict == PointVerdict::Learning);
        let usual = median(unjudged.map(|it| it.value.abs()).filter(|it| *it > 0.0));
        let is_empty = |it: &Past| {
            it.verdict == PointVerdict::Learning
                && it.is_normal.is_none()
                && match self.scale {
                    Scale::Count => it.value == 0.0 && usual >= SURE_COUNT,
                    Scale::Amount => it.value == 0.0 && usual > 0.0,
                    Scale::Age(grace) => it.value > 4.0 * grace,
                    Scale::Share | Scale::Extreme => false,
                }
        };
        let (weekend, mut kept) = (LONG_WEEKEND * self.steps_a_day, Vec::new());
        let (mut end, mut steady) = (0, 0);
        for run in earlier.chunk_by(|a, b| is_empty(a) == is_empty(b)) {
            end += run.len();
            let goes_on = earlier
                .get(end)
                .is_none_or(|it| it.verdict == PointVerdict::Anomaly);
            if !(is_empty(&run[0]) && (goes_on || run.len() > weekend && steady >= weekend)) {
                kept.extend(run);
            }
            steady = run.len();
        }
        kept
    }

    fn baseline(&self, earlier: &[Past]) -> Baseline {
        let mut baseline = Baseline::default();
        for point in self.without_early_outages(earlier) {
            let even = self.scale.even(point.value);
            let distance = point.expected.map_or(0.0, |it| even - self.scale.even(it));
            match (point.verdict, point.is_normal) {
                (_, Some(false)) => {
                    baseline.is_confirmed = true;
                    baseline.allowed.clear();
                    baseline.refused.push(distance);
                }
                (PointVerdict::Learning | PointVerdict::Normal, _) => {
                    baseline.healthy.push((point.step, even));
                    baseline.run.clear();
                    baseline.is_confirmed = false;
                }
                (verdict, mark) => {
                    baseline.run.push((point.step, even, distance));
                    if verdict == PointVerdict::NewLevel {
                        baseline.settle(
                            point.step + (DAYS_TO_SETTLE * self.steps_a_day) as i64,
                            self.steps_a_day,
                        );
                    } else if mark.is_some() {
                        baseline
                            .allowed
                            .push((point.step + self.memory() as i64, distance));
                    }
                }
            }
        }
        baseline
    }
}

impl Baseline {
    /// Moves the healthy points to the level of the run's end. The old level stays normal until `lapse`.
    fn settle(&mut self, lapse: i64, steps_a_day: usize) {
        let run = std::mem::take(&mut self.run);
        let latest = &run[run.len().saturating_sub(3 * steps_a_day)..];
        let shift = median(latest.iter().map(|it| it.2));
        self.healthy.iter_mut().for_each(|it| it.1 += shift);
        self.healthy.extend(latest.iter().map(|it| (it.0, it.1)));
        self.allowed = vec![(lapse, -shift)];
    }
}

/// The least span that holds zero and each of the distances, with `reach` around them.
fn hull(distances: &[f64], reach: f64) -> [f64; 2] {
    let widen = |[low, high]: [f64; 2], it: &f64| [low.min(it - reach), high.max(it + reach)];
    distances.iter().fold([-reach, reach], widen)
}
