// run(n) traps in a different way for each n below cases().
use std::alloc::{GlobalAlloc, Layout, System};
use std::collections::BTreeMap;
use std::hint::black_box;

// Traps when it has been called LEFT times, which gives deep stacks through much of the library.
struct Countdown;
static mut LEFT: u32 = u32::MAX;

unsafe fn count() {
    LEFT -= 1;
    if LEFT == 0 {
        core::arch::wasm32::unreachable()
    }
}

unsafe impl GlobalAlloc for Countdown {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count();
        System.alloc(layout)
    }
    unsafe fn dealloc(&self, at: *mut u8, layout: Layout) {
        count();
        System.dealloc(at, layout)
    }
}

#[global_allocator]
static ALLOCATOR: Countdown = Countdown;

#[inline(never)]
fn churn() -> u32 {
    let words: Vec<String> = black_box("a bc def").split(' ').map(|w| w.to_uppercase()).collect();
    let by_name: BTreeMap<String, Vec<u16>> = words.iter().map(|w| (w.clone(), w.encode_utf16().collect())).collect();
    let by_size: BTreeMap<usize, Box<str>> = words.iter().map(|w| (w.len(), w.as_str().into())).collect();
    format!("{:?} {:#?}", by_name, by_size).replace("B", "bb").len() as u32
}

#[inline(never)]
fn pick(items: &[u32], at: usize) -> u32 {
    items[at] + 1
}

#[inline(never)]
fn lookup(count: u32) -> u32 {
    let squares: BTreeMap<u32, String> = (0..count).map(|i| (i, format!("{}", i * i))).collect();
    squares.get(&count).unwrap().len() as u32
}

#[inline(never)]
fn peek<T: Copy>(address: usize) -> T {
    unsafe { *(address as *const T) }
}

#[inline(never)]
fn ranked(count: u32) -> u32 {
    let mut keys: Vec<u32> = (0..count).map(|i| i * 7 % 5).collect();
    keys.sort_by_key(|key| peek::<u32>(black_box(0x7ffffff0 + *key as usize * 4)));
    keys[0]
}

#[no_mangle]
pub extern "C" fn cases() -> u32 {
    54
}

#[no_mangle]
pub extern "C" fn run(n: u32) -> u32 {
    match n {
        0 => pick(black_box(&[1, 2, 3]), black_box(7)) + 10,
        1 => lookup(black_box(20)) + 11,
        2 => peek::<u64>(black_box(0x7ffffff0)) as u32 * 12,
        3 => ranked(black_box(9)) + 13,
        _ => {
            unsafe { LEFT = n - 3 };
            churn()
        }
    }
}
