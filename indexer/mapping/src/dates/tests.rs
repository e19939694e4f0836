//! Tests of date formats, date math and time zones.

use super::*;

/// Evaluates date math with `now` at the epoch, and formats the result.
fn math(text: &str, zone: &str, round_up: bool) -> String {
    let format = DateFormat::default();
    let zone = time_zone(zone).unwrap();
    format.format(format.parse_math(text, 0, &zone, round_up).unwrap(), &zone)
}

#[test]
fn rounding_up_fills_the_time_but_not_the_date() {
    assert_eq!(math("2024-02", "UTC", true), "2024-02-01T23:59:59.999Z");
    assert_eq!(math("2024-02-10||/M", "UTC", true), "2024-02-29T23:59:59.999Z");
    assert_eq!(math("2024-02-10||", "UTC", true), "2024-02-10T00:00:00.000Z");
    assert_eq!(math("now/w", "UTC", false), "1969-12-29T00:00:00.000Z");
}

#[test]
fn adding_days_follows_daylight_saving_time_and_adding_hours_does_not() {
    let berlin = "Europe/Berlin";
    assert_eq!(math("2024-03-30T12||+1d", berlin, false), "2024-03-31T12:00:00.000+02:00");
    assert_eq!(math("2024-03-30T12||+24h", berlin, false), "2024-03-31T13:00:00.000+02:00");
    assert_eq!(math("2024-10-27T01:30Z||/h", berlin, false), "2024-10-27T02:00:00.000+01:00");
    let without_midnight = math("2017-10-15T12||/d", "America/Sao_Paulo", false);
    assert_eq!(without_midnight, "2017-10-15T01:00:00.000-02:00");
    assert_eq!(math("2024-01-31||+1M", "UTC", false), "2024-02-29T00:00:00.000Z");
}

#[test]
fn formats_parse_their_own_output() {
    let formats = [
        "strict_date_optional_time",
        "basic_date_time",
        "ordinal_date_time",
        "week_date_time",
        "epoch_second",
        "yyyyMMddHHmmssSSS",
        "EEE, d MMM yyyy hh:mm:ss.SSS a Z",
    ];
    let mut random = fastrand::Rng::with_seed(1970);
    for format in formats.map(|format| format.parse::<DateFormat>().unwrap()) {
        for _ in 0..500 {
            let millis = random.i64(-30_000_000_000_000..200_000_000_000_000);
            let text = format.format(millis, &TimeZone::UTC);
            assert_eq!(format.parse(&text), Ok(millis), "{text}");
        }
    }
}

#[test]
fn extreme_instants_do_not_overflow() {
    let format = DateFormat::default();
    let zone = time_zone("Asia/Tokyo").unwrap();
    for millis in [i64::MIN, i64::MAX] {
        assert!(!format.format(millis, &zone).is_empty());
        assert!(CalendarUnit::Year.floor(millis, &zone).is_err());
        assert!(CalendarUnit::Month.add(0, millis, &zone).is_err());
        assert!(format.parse_math(&format!("{millis}||+1d"), 0, &zone, true).is_err());
    }
    assert!(format.parse_math("now+2000000000y", 0, &zone, false).is_err());
}

#[test]
fn dates_beyond_the_range_of_jiff_are_supported() {
    let format: DateFormat = "uuuu-MM-dd EEE YYYY-ww DDD".parse().unwrap();
    let print = |millis| format.format(millis, &TimeZone::UTC);
    assert!(print(i64::MAX).starts_with("+292278994-08-17 Sun"));
    assert!(print(i64::MIN).starts_with("-292275055-05-16 Sun"));

    let leap_day = DateFormat::default().parse("2024-02-29").unwrap();
    let add_years = |years| CalendarUnit::Year.add(leap_day, years, &TimeZone::UTC).unwrap();
    assert_eq!(print(add_years(40_000)), "+42024-02-29 Thu +42024-09 060");
    assert!(print(add_years(-40_001)).starts_with("-37977-02-28"));
}
