//! Our share of Google's quotas.
//!
//! A project has 600 calls a minute in each region for each of: administrative reads, administrative writes (which
//! include a single commit), head cursors and message statistics. Time cursors have no published quota, and are
//! counted with the statistics here. Streams have none, so commits and the checks before them go through streams.

use std::time::{Duration, Instant};

/// A topic's partitions are looked at one in this time, however many readers share them: a fifth of the quota.
pub(super) const LOOK_SPACING: Duration = Duration::from_millis(500);

/// Lets a few calls go at once, and the rest at a steady pace.
pub(super) struct Allowance {
    spacing: Duration,
    burst: u32,
    /// When all that has been spent is earned back.
    repaid_at: Instant,
}

impl Allowance {
    pub(super) fn new(burst: u32, spacing: Duration) -> Self {
        Self { spacing, burst, repaid_at: Instant::now() }
    }

    /// Spends nothing unless all the calls fit.
    pub(super) fn try_spend(&mut self, calls: u32, now: Instant) -> bool {
        let repaid_at = self.repaid_at.max(now) + self.spacing * calls;
        let fits = repaid_at <= now + self.spacing * self.burst;
        if fits {
            self.repaid_at = repaid_at;
        }
        fits
    }

    pub(super) async fn wait_for_one(&mut self) {
        while !self.try_spend(1, Instant::now()) {
            tokio::time::sleep(self.spacing).await;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn idle_time_earns_no_more_than_the_burst() {
        let mut allowance = Allowance::new(5, Duration::from_secs(2));
        let later = Instant::now() + Duration::from_secs(3_600);
        assert!(!allowance.try_spend(6, later));
        let granted = (0..=600).filter(|&tenth| allowance.try_spend(1, later + Duration::from_millis(100) * tenth));
        assert_eq!(granted.count(), 5 + 30);
    }
}
