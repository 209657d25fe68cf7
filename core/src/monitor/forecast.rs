//! Predicts the next value of a series whose noise is even, and says how far off that may be.

use foldhash::HashMap;

/// Of normal noise, one point in 370 lies further out.
const DEVIATIONS: f64 = 3.0;
/// The shares of each error that the level may take up. The one that has predicted best is used.
const GAINS: [f64; 3] = [0.06, 0.2, 0.5];
/// A model must be this much better than a simpler one.
const MARGIN: f64 = 0.92;
/// With fewer points at its place in the week, a point may also be like any of them.
const PROVEN: usize = 3;

type Point = (i64, f64);

pub(super) struct Forecast {
    pub(super) expected: f64,
    /// The deviation of the model's errors.
    pub(super) noise: f64,
    /// How many of those are still normal, given how few points show them.
    pub(super) deviations: f64,
    /// The distances from `expected` of the few points that share the new one's place in the week.
    pub(super) unproven: Vec<f64>,
}

/// One choice of trend, season and gain, and how it has done.
struct Fit {
    slope: f64,
    period: i64,
    season: HashMap<i64, f64>,
    level: f64,
    gain: f64,
    noise: f64,
}

pub(super) fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_unstable_by(f64::total_cmp);
    match values.len() {
        0 => 0.0,
        count => values[(count - 1) / 2].midpoint(values[count / 2]),
    }
}

impl Forecast {
    /// There must be a week of `points`, in order.
    pub(super) fn new(points: &[Point], step: i64, steps_a_day: usize) -> Self {
        let (day, week) = (steps_a_day as i64, 7 * steps_a_day as i64);
        let origin = points[points.len() - 1].0;
        let points = Vec::from_iter(points.iter().map(|&(at, value)| (at - origin, value)));
        let periods = [1, day, week]
            .into_iter()
            .filter(|it| points.len() as i64 >= 2 * it);
        let fit = |period| {
            let fits = [0.0, slope(&points, period)]
                .map(|slope| best(GAINS.map(|gain| Fit::new(&points, period, slope, gain))));
            best(fits)
        };
        let fit = best(itertools::Itertools::dedup(periods).map(fit));
        let ahead = step - origin;
        // A trend is not followed far into an outage.
        let expected = fit.level
            + fit.slope * ahead.min(2 * week) as f64
            + fit
                .season
                .get(&ahead.rem_euclid(fit.period))
                .unwrap_or(&0.0);
        let mut unproven = Vec::from_iter(
            points
                .iter()
                .filter(|it| (ahead - it.0) % week == 0)
                .map(|it| it.1 + fit.slope * (ahead.min(2 * week) - it.0) as f64 - expected),
        );
        if unproven.len() >= PROVEN {
            unproven.clear();
        }
        let wandered = 1.0 + fit.gain.powi(2) * (ahead - 1).min(week) as f64;
        Self {
            expected,
            noise: fit.noise * wandered.sqrt(),
            deviations: students(points.len() as f64 - fit.period as f64),
            unproven,
        }
    }
}

/// The first, unless a later one is clearly better.
fn best(fits: impl IntoIterator<Item = Fit>) -> Fit {
    let better = |simpler: Fit, other: Fit| {
        if other.noise < simpler.noise * MARGIN {
            other
        } else {
            simpler
        }
    };
    fits.into_iter()
        .reduce(better)
        .expect("a week of points allows a fit with no season")
}

/// The median of the slopes between points that lie whole periods apart.
fn slope(points: &[Point], period: i64) -> f64 {
    let by_step = HashMap::from_iter(points.iter().copied());
    let unit = if period == 1 {
        (points.len() as i64 / 7).max(1)
    } else {
        period
    };
    let lags = (1..=4).map(|it| it * unit);
    let slopes = |lag: i64| {
        let by_step = &by_step;
        points
            .iter()
            .filter_map(move |(at, value)| Some((value - by_step.get(&(at - lag))?) / lag as f64))
    };
    median(lags.flat_map(slopes))
}

impl Fit {
    fn new(points: &[Point], period: i64, slope: f64, gain: f64) -> Self {
        let flat = |&(at, value): &Point| value - slope * at as f64;
        let season = season(points, period, &flat);
        let rest = Vec::from_iter(
            points
                .iter()
                .map(|it| flat(it) - season[&it.0.rem_euclid(period)]),
        );
        let steps = rest.windows(2).map(|it| it[1] - it[0]);
        let limit = 3.0 * deviation(&Vec::from_iter(steps));
        let mut level = median(rest.iter().copied().take(7));
        let mut errors = Vec::with_capacity(rest.len());
        for value in &rest {
            errors.push(value - level);
            level += gain * (value - level).clamp(-limit, limit);
        }
        // The season was fitted to these same points, and will do worse on a new one.
        let each = points.len() as f64 / period as f64;
        let flattery = if period == 1 {
            1.0
        } else {
            ((each + 1.0) / (each - 1.0)).sqrt()
        };
        Self {
            slope,
            period,
            season,
            level,
            gain,
            noise: deviation(&errors) * flattery,
        }
    }
}

/// For each place in the period, how far its points lie from those around them.
fn season(points: &[Point], period: i64, flat: &dyn Fn(&Point) -> f64) -> HashMap<i64, f64> {
    let mut places: HashMap<i64, Vec<f64>> = HashMap::default();
    let cycles =
        points.chunk_by(|a, b| (a.0 - 1).div_euclid(period) == (b.0 - 1).div_euclid(period));
    let (cycles, mut offsets) = (Vec::from_iter(cycles), HashMap::<i64, f64>::default());
    // The first round takes all cycles to be on one level, and the next ones each on its own.
    for round in 0..3 {
        places.values_mut().for_each(Vec::clear);
        for cycle in &cycles {
            let place = |it: &Point| it.0.rem_euclid(period);
            let level = match round {
                0 => 0.0,
                _ => centre(
                    cycle
                        .iter()
                        .map(|it| flat(it) - offsets[&place(it)])
                        .collect(),
                ),
            };
            cycle
                .iter()
                .for_each(|it| places.entry(place(it)).or_default().push(flat(it) - level));
        }
        offsets = places
            .iter()
            .map(|(place, values)| (*place, centre(values.clone())))
            .collect();
    }
    offsets
}

/// A mean that leaves out the lowest and the highest sixth, and with three to five values the extremes.
fn centre(mut values: Vec<f64>) -> f64 {
    values.sort_unstable_by(f64::total_cmp);
    let cut = (values.len() / 6).max(usize::from(values.len() > 2));
    let kept = &values[cut..values.len() - cut];
    kept.iter().sum::<f64>() / kept.len() as f64
}

/// A root mean square in which no error counts for much more than most do.
fn deviation(errors: &[f64]) -> f64 {
    let mut sizes = Vec::from_iter(errors.iter().map(|it| it.abs()));
    sizes.sort_unstable_by(f64::total_cmp);
    let limit = 3.0 * sizes[(sizes.len() - 1) * 4 / 5];
    (sizes.iter().map(|it| it.min(limit).powi(2)).sum::<f64>() / sizes.len() as f64).sqrt()
}

/// The quantile of Student's t that matches `DEVIATIONS`, by the first terms of its expansion.
fn students(freedom: f64) -> f64 {
    let (z, freedom) = (DEVIATIONS, freedom.max(4.0));
    z + (z.powi(3) + z) / (4.0 * freedom)
        + (5.0 * z.powi(5) + 16.0 * z.powi(3) + 3.0 * z) / (96.0 * freedom.powi(2))
}
