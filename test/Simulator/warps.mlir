// Shuffles, votes and scalar arithmetic.

// RUN: sim-launch %s | FileCheck %s --match-full-lines

// Eight lanes, in segments of four: up 1, down 1, butterfly 2, and lane 3.
// LAUNCH: shuffles block=8 empty=128 print seed=1
// CHECK:      shuffles: ok
// CHECK-NEXT: 0 0 1 2 4 4 5 6 1 2 3 3 5 6 7 7 2 3 0 1 6 7 4 5 3 3 3 3 7 7 7 7
llvm.func @shuffles(%out: !llvm.ptr<1>) attributes {nvvm.kernel} {
  %mask = arith.constant 0xFF : i32
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %three = arith.constant 3 : i32
  %low = arith.constant 0x1C00 : i32
  %high = arith.constant 0x1C1F : i32
  %t = nvvm.read.ptx.sreg.laneid : i32
  %up = nvvm.shfl.sync up %mask, %t, %one, %low : i32 -> i32
  %down = nvvm.shfl.sync down %mask, %t, %one, %high : i32 -> i32
  %across = nvvm.shfl.sync bfly %mask, %t, %two, %high : i32 -> i32
  %picked = nvvm.shfl.sync idx %mask, %t, %three, %high : i32 -> i32
  %a = llvm.getelementptr %out[%t] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i32
  %b = llvm.getelementptr %a[8] : (!llvm.ptr<1>) -> !llvm.ptr<1>, i32
  %c = llvm.getelementptr %a[16] : (!llvm.ptr<1>) -> !llvm.ptr<1>, i32
  %d = llvm.getelementptr %a[24] : (!llvm.ptr<1>) -> !llvm.ptr<1>, i32
  llvm.store %up, %a : i32, !llvm.ptr<1>
  llvm.store %down, %b : i32, !llvm.ptr<1>
  llvm.store %across, %c : i32, !llvm.ptr<1>
  llvm.store %picked, %d : i32, !llvm.ptr<1>
  llvm.return
}

// Whether the lane is below a limit: the ballot, any and all. Lanes that do not
// exist take no part.
// LAUNCH: votes block=5 i32=0xFFFFFFFF i32=3 zeros=12 print
// LAUNCH: votes block=5 i32=0x1F i32=5 zeros=12 print
// LAUNCH: votes block=5 i32=0xF i32=5 zeros=12
// CHECK:      votes: ok
// CHECK-NEXT: 7 1 0
// CHECK-NEXT: votes: ok
// CHECK-NEXT: 31 1 1
// CHECK-NEXT: votes: error: {{.*}}: the member mask 0xF of this vote lacks the thread's own lane
llvm.func @votes(%mask: i32, %limit: i32, %out: !llvm.ptr<1>) attributes {nvvm.kernel} {
  %t = nvvm.read.ptx.sreg.tid.x : i32
  %below = arith.cmpi ult, %t, %limit : i32
  %ballot = nvvm.vote.sync ballot %mask, %below -> i32
  %any = nvvm.vote.sync any %mask, %below -> i1
  %all = nvvm.vote.sync all %mask, %below -> i1
  %b = llvm.getelementptr %out[1] : (!llvm.ptr<1>) -> !llvm.ptr<1>, i32
  %c = llvm.getelementptr %out[2] : (!llvm.ptr<1>) -> !llvm.ptr<1>, i32
  llvm.store %ballot, %out : i32, !llvm.ptr<1>
  llvm.store %any, %b : i1, !llvm.ptr<1>
  llvm.store %all, %c : i1, !llvm.ptr<1>
  llvm.return
}

// An f32 as bf16 and as f16, then the same through f64: ties go to even,
// subnormals stay, and what is too large becomes infinite.
// LAUNCH: narrow i32=0x3F808000 zeros=16 print
// LAUNCH: narrow i32=0x3F818000 zeros=16 print
// LAUNCH: narrow i32=0x00010000 zeros=16 print
// LAUNCH: narrow i32=0x7F7FFFFF zeros=16 print
// CHECK: 16256 15364 16256 15364
// CHECK: 16258 15372 16258 15372
// CHECK: 1 0 1 0
// CHECK: 32640 31744 32640 31744
llvm.func @narrow(%x: f32, %out: !llvm.ptr<1>) attributes {nvvm.kernel} {
  %wide = arith.extf %x : f32 to f64
  %kept = llvm.inline_asm "", "=d,0" %wide : (f64) -> f64
  %a = arith.truncf %x : f32 to bf16
  %b = arith.truncf %x : f32 to f16
  %c = arith.truncf %kept : f64 to bf16
  %d = arith.truncf %kept : f64 to f16
  %atB = llvm.getelementptr %out[1] : (!llvm.ptr<1>) -> !llvm.ptr<1>, i32
  %atC = llvm.getelementptr %out[2] : (!llvm.ptr<1>) -> !llvm.ptr<1>, i32
  %atD = llvm.getelementptr %out[3] : (!llvm.ptr<1>) -> !llvm.ptr<1>, i32
  llvm.store %a, %out : bf16, !llvm.ptr<1>
  llvm.store %b, %atB : f16, !llvm.ptr<1>
  llvm.store %c, %atC : bf16, !llvm.ptr<1>
  llvm.store %d, %atD : f16, !llvm.ptr<1>
  llvm.return
}

// 2^x, with and without flushing, and rsqrt(2^x) / 2: for 4 and for -149.
// LAUNCH: approximate i32=0x40800000 empty=12 print
// LAUNCH: approximate i32=0xC3150000 empty=12 print
// CHECK: 1098907648 1098907648 1040187392
// CHECK: 0 1 2139095040
llvm.func @approximate(%x: f32, %out: !llvm.ptr<1>) attributes {nvvm.kernel} {
  %two = arith.constant 2.0 : f32
  %a = llvm.call_intrinsic "llvm.nvvm.ex2.approx.ftz.f32"(%x) : (f32) -> f32
  %b = llvm.call_intrinsic "llvm.nvvm.ex2.approx.f32"(%x) : (f32) -> f32
  %root = llvm.call_intrinsic "llvm.nvvm.rsqrt.approx.f"(%a) : (f32) -> f32
  %c = llvm.call_intrinsic "llvm.nvvm.div.full"(%root, %two) : (f32, f32) -> f32
  %atB = llvm.getelementptr %out[1] : (!llvm.ptr<1>) -> !llvm.ptr<1>, i32
  %atC = llvm.getelementptr %out[2] : (!llvm.ptr<1>) -> !llvm.ptr<1>, i32
  llvm.store %a, %out : f32, !llvm.ptr<1>
  llvm.store %b, %atB : f32, !llvm.ptr<1>
  llvm.store %c, %atC : f32, !llvm.ptr<1>
  llvm.return
}

// The elected lane packs 1.0 above 2.0.
// LAUNCH: elected block=32 zeros=8 print
// CHECK: 1065369600 0
llvm.func @elected(%out: !llvm.ptr<1>) attributes {nvvm.kernel} {
  %one = arith.constant 1.0 : f32
  %two = arith.constant 2.0 : f32
  %leads = nvvm.elect.sync -> i1
  scf.if %leads {
    %t = nvvm.read.ptx.sreg.tid.x : i32
    %own = llvm.getelementptr %out[%t] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i32
    %pair = nvvm.convert.f32x2.to.bf16x2 %one, %two {rnd = #nvvm.fp_rnd_mode<rn>} : vector<2xbf16>
    llvm.store %pair, %own : vector<2xbf16>, !llvm.ptr<1>
  }
  llvm.return
}
